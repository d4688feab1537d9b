"""Small classifiers that serve only as members of generated pools."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator

from desrun.core.arrays import Array, Bools, Floats
from desrun.neighbors import search
from desrun.pools.member import Member, seeded
from desrun.pools.pool import PoolData


class NearestRow(BaseEstimator):  # type: ignore[misc]
    """Exact 1-NN, for pools that mix it with other classifiers."""

    def fit(self, X: Floats, y: Array) -> Self:
        self.X_, self.y_, self.classes_ = X, y, np.unique(y)
        return self

    def predict(self, X: Floats) -> Array:
        labels: Array = self.y_[search(self.X_, X, 1).rows[:, 0]]
        return labels


class HyperplanePair(BaseEstimator):  # type: ignore[misc]
    """One `base` for each side of the plane halfway between two random training rows."""

    def __init__(self, base: Any, random_state: int | None = None) -> None:
        self.base = base
        self.random_state = random_state

    def fit(self, X: Floats, y: Array) -> Self:
        rng = np.random.default_rng(self.random_state)
        self.classes_, codes = np.unique(y, return_inverse=True)
        first = X[rng.integers(len(X))]
        others = np.flatnonzero((first != X).any(axis=1))
        self.poles_ = np.stack([first, X[rng.choice(others)] if len(others) else first])
        training = PoolData(X, codes, self.classes_, np.arange(len(X)), None, np.arange(X.shape[1]))
        blank = Member(seeded(self.base, rng))
        self.sides_ = [blank.trained(training, np.flatnonzero(side)) for side in self._sides(X)]
        return self

    def predict(self, X: Floats) -> Array:
        labels: Array = self.classes_[self._gather(X, np.empty(len(X), np.intp), supports=False)]
        return labels

    def predict_proba(self, X: Floats) -> Floats:
        return self._gather(X, np.empty((len(X), len(self.classes_))), supports=True)

    def _sides(self, X: Floats) -> list[Bools]:
        nearer_pole = search(self.poles_, X, 1).rows[:, 0]
        return [nearer_pole == 0, nearer_pole == 1]

    def _gather(self, X: Floats, out: Array, supports: bool) -> Array:
        for member, side in zip(self.sides_, self._sides(X), strict=True):
            if side.any():
                found = member.outputs(X[side], self.classes_, supports)
                out[side] = found.supports if supports else found.labels
        return out
