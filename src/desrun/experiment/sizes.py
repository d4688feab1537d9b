"""The curve from which to choose the size of a rule model."""

import numpy as np
import pandas as pd

from desrun.core.errors import InputError
from desrun.core.parallel import limited_threads
from desrun.data import Split
from desrun.experiment.job import Job
from desrun.experiment.plan import Plan
from desrun.experiment.protocols import Protocol
from desrun.experiment.session import Observer, clock
from desrun.experiment.training_rows import training_rows
from desrun.model.fitting import fresh_estimator


def size_curve(job: Job, observer: Observer) -> pd.DataFrame:
    """`CompactFIS.size_curve`, on the rows that `train_model` would fit the `job` on."""
    if not hasattr(job.method.estimator, "size_curve"):
        raise InputError(
            "sizes needs method=compactfis, with no search, calibration or other step around it; "
            "for anything else, sweep a setting with desrun -m"
        )
    clock().on_compile = observer.compiling
    with limited_threads(job.n_jobs):
        dataset = job.source.load(Protocol(folds=5))
        observer.read(dataset)
        everything = np.arange(len(dataset.y))
        split = dataset.splits[0] if len(dataset.splits) == 1 else Split(everything, everything[:0])
        rows, labels, _ = training_rows(job, dataset, split, job.seed)
        estimator = fresh_estimator(Plan(job, dataset).estimator, job.seed, job.n_jobs)
        extras = (None if one is None else one[rows] for one in (dataset.groups, dataset.weights))
        return estimator.size_curve(dataset.X.take(rows), labels, *extras)
