"""Selectors that learn from the selection set's labels, and how they are tuned honestly."""

from collections.abc import Callable
from dataclasses import replace
from threading import Lock
from typing import Any

import numpy as np
from sklearn.dummy import DummyClassifier

from desrun.core.arrays import Array, Floats, Ints
from desrun.core.errors import InputError
from desrun.core.splitting import stratified_parts
from desrun.pools.member import seeded
from desrun.selection.queries import Queries
from desrun.selection.selection_set import SelectionSet
from desrun.selection.selector import Selector

_FOLDS = 5
_learning_folds = Lock()


class Learner(Selector):
    """Write `learn`, and read its result through `consult`.

    While a setting is tuned, the queries are rows of the selection set. Each is then answered by
    a model that has learnt without its fold, so that its own label cannot help it.
    """

    def learn(self, selection: SelectionSet) -> Any:
        raise NotImplementedError

    def fit(self, selection: SelectionSet) -> None:
        self.model_ = self.learn(selection)
        self.folds_: Ints | None = None
        self.fold_models_: list[Any] = []

    def consult(self, read: Callable[[Any, Queries], Array], queries: Queries) -> Array:
        """`read(model, queries)`, which has one entry a query."""
        if queries.own_rows is None:
            return read(self.model_, queries)
        folds = self._folds(queries.selection)[queries.own_rows]
        parts = [
            read(self.fold_models_[fold], queries.take(np.flatnonzero(folds == fold)))
            for fold in np.unique(folds)
        ]
        return np.concatenate(parts)[np.argsort(np.argsort(folds, kind="stable"))]

    def _folds(self, selection: SelectionSet) -> Ints:
        """Learnt on first need, since only the ensemble knows whether anything is to be tuned."""
        with _learning_folds:
            if self.folds_ is None:
                rng = np.random.default_rng(selection.seed)
                parts = stratified_parts(selection.y, _FOLDS, rng, selection.groups)
                self.folds_ = np.unique(parts, return_inverse=True)[1]
                self.fold_models_ = [
                    self.learn(subset(selection, np.flatnonzero(self.folds_ != fold)))
                    for fold in range(self.folds_.max() + 1)
                ]
            return self.folds_


def subset(selection: SelectionSet, rows: Ints) -> SelectionSet:
    by_row = {
        name: getattr(selection, name) for name in ("X", "y", "outputs", "supports", "groups")
    }
    return replace(
        selection, **{name: part[rows] for name, part in by_row.items() if part is not None}
    )


def check_meta_classifier(classifier: Any) -> None:
    if classifier is not None and not hasattr(classifier, "predict_proba"):
        raise InputError(f"meta_classifier={classifier!r} must be a classifier with predict_proba")


def fit_meta_classifier(classifier: Any, table: Floats, truth: Array, seed: int) -> Any:
    able = classifier if len(np.unique(truth)) > 1 else DummyClassifier()
    return seeded(able, np.random.default_rng(seed)).fit(table, truth)
