"""Pools of exact 1-NN members."""

import numpy as np

from desrun.core.arrays import Floats, Ints
from desrun.core.parallel import thread_map
from desrun.neighbors import Exclusion, search
from desrun.pools.pool import HeldOut, Outputs, Pool, PoolData, one_hot

# A default bag holds about half of the rows, so ten more neighbours miss it once in a thousand.
_SPARE_NEIGHBOURS = 10
_PAIRS_WORTH_THREADS = 1_000_000


class NearestPool(Pool):
    """Member m answers with the label of the nearest of `rows_[m]`, measured on `features_[m]`."""

    def __init__(self, training: PoolData, rows: list[Ints], features: list[Ints]) -> None:
        super().__init__(training.classes, training.names, training.X.shape[1])
        self.rows_, self.features_ = rows, features
        self.X, self.y = training.X[training.rows], training.y[training.rows].astype(np.int32)
        self.in_bag = np.zeros((len(rows), len(self.X)), bool)
        for member, drawn in enumerate(rows):
            self.in_bag[member, np.searchsorted(training.rows, drawn)] = True

    def __len__(self) -> int:
        return len(self.rows_)

    @property
    def nbytes(self) -> int:
        return self.X.nbytes + 9 * self.in_bag.size

    def _outputs(self, X: Floats, supports: bool, n_jobs: int | None) -> Outputs:
        return self._labelled(self._nearest(X, 1, None, n_jobs)[..., 0], supports)

    def _held_out(
        self, training: PoolData, groups: Ints | None, supports: bool, tuning: bool, seed: int,
        n_jobs: int | None,
    ) -> HeldOut:  # fmt: skip
        """Leave-one-out, and for tuning each member's runner-up from yet another group."""
        groups = np.arange(len(self.X)) if groups is None else groups
        found = self._nearest(self.X, 1 + tuning, Exclusion(groups, groups[:, None]), n_jobs)
        outputs = self._labelled(found[..., 0], supports)
        if not tuning:
            return HeldOut(outputs)
        nearest_groups, runner_up = groups[found[..., 0]], found[..., 1]
        for member in range(len(self)):
            again = np.flatnonzero(groups[runner_up[:, member]] == nearest_groups[:, member])
            barred = np.column_stack([groups[again], nearest_groups[again, member]])
            runner_up[again, member] = self._search_member(
                member, self.X[again], 1, Exclusion(groups, barred), n_jobs
            )[:, 0]
        retrained = self._labelled(runner_up[None], supports)
        return HeldOut(outputs, retrained, np.zeros(len(groups), np.intp), groups, nearest_groups)

    def _labelled(self, rows: Ints, supports: bool) -> Outputs:
        # A member left with no row to consult answers with the first class.
        labels = np.append(self.y, np.int32(0))[rows]
        return Outputs(labels, one_hot(labels, len(self.classes_)) if supports else None)

    def _nearest(
        self, X: Floats, depth: int, exclude: Exclusion | None, n_jobs: int | None
    ) -> Ints:
        """Each member's `depth` nearest rows, as (queries, members, depth)."""
        if len(self) > 2 and all(len(columns) == self.n_columns for columns in self.features_):
            return self._nearest_in_bags(X, depth, exclude, n_jobs)
        threads = n_jobs if len(X) * len(self.X) > _PAIRS_WORTH_THREADS else 1
        inner, outer = (threads, 1) if len(self) < 4 else (1, threads)
        found = thread_map(
            lambda member: self._search_member(member, X, depth, exclude, inner),
            range(len(self)),
            outer,
        )
        return np.stack(found, axis=1)

    def _nearest_in_bags(
        self, X: Floats, depth: int, exclude: Exclusion | None, n_jobs: int | None
    ) -> Ints:
        """One search serves all members: each takes the first neighbours that are in its bag."""
        k = min(2 * depth + _SPARE_NEIGHBOURS, len(self.X))
        neighbours = search(self.X, X, k, exclude=exclude, n_jobs=n_jobs).rows
        queries = np.arange(len(X))

        def consult(member: int) -> Ints:
            usable = np.append(self.in_bag[member], False)[neighbours]
            found = np.empty((len(X), depth), np.int32)
            for rank in range(depth):
                place = usable.argmax(axis=1)
                found[:, rank] = np.where(usable[queries, place], neighbours[queries, place], -1)
                usable[queries, place] = False
            short = np.flatnonzero(found[:, -1] < 0)
            barred = exclude and Exclusion(exclude.groups, exclude.barred[short])
            found[short] = self._search_member(member, X[short], depth, barred, 1)
            return found

        return np.stack(thread_map(consult, range(len(self)), n_jobs if len(X) > 2000 else 1), 1)

    def _search_member(
        self, member: int, X: Floats, depth: int, exclude: Exclusion | None, n_jobs: int | None
    ) -> Ints:
        if not len(X):
            return np.empty((0, depth), np.int32)
        bag, columns = np.flatnonzero(self.in_bag[member]), self.features_[member]
        reference = self.X if len(bag) == len(self.X) else self.X[bag]
        found = search(
            reference.take(columns, axis=1),
            X.take(columns, axis=1),
            depth,
            exclude=exclude and Exclusion(exclude.groups[bag], exclude.barred),
            n_jobs=n_jobs,
        )
        return np.append(bag, -1).astype(np.int32)[found.rows]
