"""Small datasets, and a classifier that records what it is given."""

from typing import ClassVar

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from threadpoolctl import threadpool_info

from desrun.data import Dataset


def toy_dataset(labels, **fields):
    """The first column is the row's number."""
    labels = np.asarray(labels)
    X = pd.DataFrame({"row": np.arange(len(labels), dtype=float)})
    return Dataset("toy", X, labels, **fields)


class Spy(ClassifierMixin, BaseEstimator):
    fits: ClassVar[list[dict]] = []
    fail_at: ClassVar[int | None] = None

    def __init__(self, random_state=None, n_jobs=None):
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X, y, groups=None, selection_rows=None):
        if len(Spy.fits) == Spy.fail_at:
            raise KeyboardInterrupt
        given = {
            "X": X.copy(),
            "y": np.asarray(y),
            "groups": groups,
            "selection_rows": selection_rows,
        }
        Spy.fits.append(given | self.get_params() | {"threads": self.threads()})
        self.classes_ = np.unique(y)
        if isinstance(X, np.ndarray):
            X[:] = -1
        return self

    def threads(self):
        return None

    def predict(self, X):
        return np.random.default_rng(self.random_state).choice(self.classes_, len(X))


class RawSpy(Spy):
    reads_raw_columns = True


class ThreadSpy(Spy):
    def threads(self):
        return {library["num_threads"] for library in threadpool_info()}
