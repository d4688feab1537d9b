"""Fitting one model for use, rather than for scoring."""

import json
from pathlib import Path

import numpy as np

from desrun.core.errors import InputError
from desrun.core.memo import digest
from desrun.core.parallel import limited_threads
from desrun.data import Dataset, Schema, Split
from desrun.experiment.job import Job
from desrun.experiment.plan import Plan
from desrun.experiment.provenance import environment
from desrun.experiment.session import Observer, clock
from desrun.model.file import Model
from desrun.model.fitting import (
    fit_encoder,
    fit_estimator,
    fresh_estimator,
    training_rows,
)
from desrun.store import run_folder


def train(job: Job, dataset: Dataset, observer: Observer | None = None) -> Model:
    """On every row, except that a dataset with one split of its own keeps its test rows apart."""
    if job.method.bound:
        raise InputError("the oracle needs the true labels, so it cannot be trained to predict")
    observer = observer or Observer()
    clock().on_compile = observer.compiling
    everything = np.arange(len(dataset.y))
    split = dataset.splits[0] if len(dataset.splits) == 1 else Split(everything, everything[:0])
    rows = training_rows(split)
    X, encoder, sources = dataset.X.take(rows), None, None
    if not job.method.reads_raw_columns:
        encoder = fit_encoder(dataset, rows, job.scaling)
        X, sources = encoder.transform(X), encoder.column_sources_
    estimator = fresh_estimator(job.method.estimator, job.seed, job.n_jobs)
    with limited_threads(job.n_jobs):
        fit_estimator(estimator, X, dataset, split, sources, observer.fitting)
    plan = Plan(job, dataset)
    settings = {
        key: value for key, value in plan.settings.items() if not key.startswith("protocol")
    }
    provenance = plan.identity | {"n_train": len(rows)} | environment(job.n_jobs)
    return Model(estimator, encoder, Schema.of(dataset), settings, provenance)


def default_path(job: Job, model: Model) -> Path:
    """A name that no different model has."""
    identity = [model.provenance[key] for key in ("code_version", "data_checksum")]
    key = digest(json.dumps([model.settings, identity, model.schema.features], sort_keys=True))
    folder = run_folder(job.results_dir, model.settings, key.hex())
    return job.results_dir / "models" / f"{folder.parent.name}-{folder.name}.desrun"
