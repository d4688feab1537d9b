"""From a dataset's rows to a fitted estimator: encoding, seeds and threads."""

import inspect
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.base import clone

from desrun.core.arrays import Ints
from desrun.core.parallel import thread_count
from desrun.data import Dataset, Encoder, Split

Progress = Callable[[int, int], None]


def training_rows(split: Split) -> Ints:
    """Every row that a method may learn from. A given selection set comes last."""
    return split.train if split.selection is None else np.append(split.train, split.selection)


def fit_encoder(dataset: Dataset, rows: Ints, scaling: str) -> Encoder:
    everything = dataset.X if scaling == "thesis" else None
    return Encoder(scale=scaling != "none").fit(dataset.X.take(rows), ranges_from=everything)


def fresh_estimator(template: Any, seed: int, n_jobs: int) -> Any:
    """An unfitted copy, seeded wherever it has no seed of its own, on at most `n_jobs` threads."""
    estimator = clone(template)
    values = estimator.get_params()
    names = {key: key.rpartition("__")[2] for key in values}
    seeds = [key for key in values if names[key] == "random_state" and values[key] is None]
    if type(estimator).__module__.startswith("desrun."):  # Ours seed their own parts.
        seeds = [key for key in seeds if "__" not in key]
    threaded = [key for key in values if names[key] == "n_jobs"]
    outermost = min((key.count("__") for key in threaded), default=0)
    threads = {key: thread_count(n_jobs) if key.count("__") == outermost else 1 for key in threaded}
    return estimator.set_params(**dict.fromkeys(seeds, seed), **threads)


def fit_estimator(
    estimator: Any,
    X: Any,
    dataset: Dataset,
    split: Split,
    column_sources: Ints | None,
    progress: Progress | None,
) -> None:
    """Fit on `X`, the split's training rows, with whichever extras the estimator's `fit` takes."""
    rows = training_rows(split)
    extras = {
        "groups": None if dataset.groups is None else dataset.groups[rows],
        "selection_rows": None
        if split.selection is None
        else np.arange(len(split.train), len(rows)),
        "column_sources": column_sources,
        "progress": progress,
    }
    accepted = inspect.signature(estimator.fit).parameters
    given = {key: value for key, value in extras.items() if key in accepted and value is not None}
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "'n_jobs' has no effect")  # We set it, not the user.
        estimator.fit(X, dataset.y[rows], **given)
