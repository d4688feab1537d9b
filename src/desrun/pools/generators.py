"""Recipes for pools. `base` is a classifier, a list of them to take in turn, or None for 1-NN."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator

from desrun.core.arrays import Ints
from desrun.core.errors import InputError, check_number
from desrun.core.parallel import thread_map
from desrun.pools.classifiers import ClassifierPool
from desrun.pools.learners import HyperplanePair, NearestRow
from desrun.pools.member import Member, seeded
from desrun.pools.nearest import NearestPool
from desrun.pools.pool import Pool, PoolData

MAX_MEMBERS = 10_000


class PoolGenerator(BaseEstimator):  # type: ignore[misc]
    """Subclasses say, in `draw`, which rows and columns a member gets."""

    n_members: int
    base: Any

    def check_params(self) -> None:
        check_number("n_members", self.n_members, 1, MAX_MEMBERS, whole=True)
        if not all(base is None or hasattr(base, "fit") for base in self._bases() or [0]):
            raise InputError(f"base={self.base!r} must be a classifier or a list of classifiers")

    def draw(self, training: PoolData, rng: np.random.Generator) -> tuple[Ints, Ints]:
        return training.rows, np.arange(training.X.shape[1])

    def generate(self, training: PoolData, rng: np.random.Generator, n_jobs: int | None) -> Pool:
        draws = [self.draw(training, rng) for _ in range(self.n_members)]
        rows, features = [draw[0] for draw in draws], [draw[1] for draw in draws]
        if self._is_all_nearest():
            return NearestPool(training, rows, features)
        blank = [self._member(m, features[m], training, rng) for m in range(self.n_members)]
        members = thread_map(
            lambda m: blank[m].trained(training, rows[m]), range(self.n_members), n_jobs
        )
        return ClassifierPool(members, training.classes, training, rows)

    def _bases(self) -> list[Any]:
        return list(self.base) if isinstance(self.base, list | tuple) else [self.base]

    def _classifier(self, position: int) -> Any:
        bases = self._bases()
        base = bases[position % len(bases)]
        return NearestRow() if base is None else base

    def _is_all_nearest(self) -> bool:
        return self.base is None

    def _member(
        self, position: int, features: Ints, training: PoolData, rng: np.random.Generator
    ) -> Member:
        classifier = seeded(self._classifier(position), rng)
        names = training.names if hasattr(classifier, "steps") else None  # A pipeline.
        return Member(classifier, features, None if names is None else names[features])


class RandomSubspace(PoolGenerator):
    """Each member sees all rows, and features drawn without replacement (Ho 1998).

    `n_features` is a count, or a share up to 1.0 rounded up; None is half.
    """

    def __init__(
        self, n_members: int = 10, n_features: int | float | None = None, base: Any = None
    ) -> None:
        self.n_members = n_members
        self.n_features = n_features
        self.base = base

    def check_params(self) -> None:
        super().check_params()
        if not (isinstance(self.n_features, float) and 0 < self.n_features <= 1):
            check_number("n_features", self.n_features, 1, whole=True, also=(None,))

    def draw(self, training: PoolData, rng: np.random.Generator) -> tuple[Ints, Ints]:
        sources = np.unique(training.column_sources)
        wanted = 0.5 if self.n_features is None else self.n_features
        size = (
            int(np.ceil(round(wanted * len(sources), 9))) if isinstance(wanted, float) else wanted
        )
        check_number("n_features", size, 1, len(sources))
        chosen = rng.choice(sources, size, replace=False)
        return training.rows, np.flatnonzero(np.isin(training.column_sources, chosen))


class Bagging(PoolGenerator):
    """Each member sees `fraction` of the rows, drawn with replacement (Breiman 1996)."""

    def __init__(self, n_members: int = 10, fraction: float = 0.66, base: Any = None) -> None:
        self.n_members = n_members
        self.fraction = fraction
        self.base = base

    def check_params(self) -> None:
        super().check_params()
        check_number("fraction", self.fraction, 0, 1, above=True)

    def draw(self, training: PoolData, rng: np.random.Generator) -> tuple[Ints, Ints]:
        size = max(1, round(self.fraction * len(training.rows)))
        return np.sort(rng.choice(training.rows, size)), np.arange(training.X.shape[1])


class Boosting(PoolGenerator):
    """Each member's rows are drawn to favour those that earlier members got wrong.

    This is SAMME (Zhu et al. 2009) by resampling, so any classifier can be boosted. After a
    member that is perfect or no better than chance, the weights start again from equal.
    """

    def __init__(self, n_members: int = 10, base: Any = None) -> None:
        self.n_members = n_members
        self.base = base

    def generate(self, training: PoolData, rng: np.random.Generator, n_jobs: int | None) -> Pool:
        X, y = training.X[training.rows], training.y[training.rows]
        features, rivals = np.arange(X.shape[1]), len(np.unique(y)) - 1
        weights = equal = np.full(len(y), 1 / len(y))
        members, rows = [], []
        for position in range(self.n_members):
            rows.append(np.sort(rng.choice(training.rows, len(y), p=weights)))
            members.append(
                self._member(position, features, training, rng).trained(training, rows[-1])
            )
            wrong = members[-1].outputs(X, training.classes, supports=False).labels != y
            error = weights[wrong].sum()
            if 0 < error < rivals / (rivals + 1):
                weights = np.where(wrong, weights * rivals * (1 - error) / error, weights)
                weights /= weights.sum()
            else:
                weights = equal
        if self._is_all_nearest():
            return NearestPool(training, rows, [features] * self.n_members)
        return ClassifierPool(members, training.classes, training, rows)


class RandomLinearOracle(PoolGenerator):
    """Each member is two classifiers, either side of a random hyperplane (Kuncheva and Rodríguez
    2007). The two sides of a 1-NN member differ from plain 1-NN only close to the plane."""

    def __init__(self, n_members: int = 10, base: Any = None) -> None:
        self.n_members = n_members
        self.base = base

    def _classifier(self, position: int) -> Any:
        return HyperplanePair(super()._classifier(position))

    def _is_all_nearest(self) -> bool:
        return False
