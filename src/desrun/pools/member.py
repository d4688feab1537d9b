"""One classifier of a pool, and how its answers map to the pool's classes."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.dummy import DummyClassifier

from desrun.core.arrays import Array, Floats, Ints
from desrun.pools.pool import Outputs, PoolData, label_codes, one_hot
from desrun.pools.trees import FlatTree, flattened


@dataclass(frozen=True)
class Member:
    classifier: Any
    features: Ints | None = None  # the columns that it reads; None is all of them
    names: Array | None = None  # set if it reads them as a DataFrame
    meanings: Array | None = None  # set if it answers with positions in this array of labels

    def trained(self, training: PoolData, rows: Ints, weights: Floats | None = None) -> "Member":
        """A copy of this member trained on `rows`."""
        labels = training.classes[training.y[rows]]
        if len(np.unique(training.y[rows])) < 2:
            # Many classifiers refuse one class. With no rows at all, answer the first class.
            only = labels[:1] if len(rows) else training.classes[:1]
            return Member(DummyClassifier().fit([[0]], only))
        options = {} if weights is None else {"sample_weight": weights}
        fitted = clone(self.classifier).fit(self._view(training.X[rows]), labels, **options)
        return replace(self, classifier=fitted, meanings=None)

    @property
    def labels(self) -> Array | None:
        """The labels of its probability columns, if it tells them."""
        own = getattr(self.classifier, "classes_", None)
        return None if own is None else self._decoded(own)

    def outputs(self, X: Floats, classes: Array, supports: bool) -> Outputs:
        """Labels (rows,) and, if asked, supports (rows, classes)."""
        if isinstance(tree := self._flat, FlatTree):
            leaves = tree.leaves(X, self.features)
            labels = label_codes(self.labels, classes)[tree.winners][leaves]
            own = tree.shares.astype(np.float32)[leaves] if supports else None
        else:
            view = self._view(X)
            labels = label_codes(self._decoded(self.classifier.predict(view)), classes)
            if supports and not hasattr(self.classifier, "predict_proba"):
                return Outputs(labels, one_hot(labels, len(classes)))
            own = self.classifier.predict_proba(view) if supports else None
        if own is None or own.shape[1] == len(classes):
            return Outputs(labels, own)
        padded = np.zeros((len(X), len(classes)), np.float32)
        padded[:, label_codes(self.labels, classes)] = own
        return Outputs(labels, padded)

    @cached_property
    def _flat(self) -> Any:
        return flattened(self.classifier)

    def _view(self, X: Floats) -> Floats | pd.DataFrame:
        X = X if self.features is None else X.take(self.features, axis=1)
        return X if self.names is None else pd.DataFrame(X, columns=self.names)

    def _decoded(self, answers: Any) -> Array:
        if self.meanings is None:
            return np.asarray(answers)
        return np.asarray(self.meanings[np.asarray(answers, np.intp)])


def seeded(estimator: Any, rng: np.random.Generator) -> Any:
    """A clone in which every `random_state` left unset is drawn from `rng`."""
    estimator = clone(estimator)
    unset = [
        name
        for name, value in estimator.get_params().items()
        if name.rpartition("__")[2] == "random_state" and value is None
    ]
    return estimator.set_params(**{name: int(rng.integers(2**31)) for name in unset})
