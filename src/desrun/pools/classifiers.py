"""Pools of any classifiers."""

import pickle
from itertools import combinations_with_replacement

import numpy as np

from desrun.core.arrays import Array, Floats, Ints
from desrun.core.parallel import thread_map
from desrun.core.splitting import stratified_parts
from desrun.pools.member import Member
from desrun.pools.pool import HeldOut, Outputs, Pool, PoolData

_CROSSFIT_FOLDS = 5


class ClassifierPool(Pool):
    """`rows_` and `row_weights` say what each member trained on; None if it came fitted."""

    def __init__(
        self,
        members: list[Member],
        classes: Array,
        training: PoolData,
        rows: list[Ints] | None = None,
        row_weights: list[Floats] | None = None,
    ) -> None:
        super().__init__(classes, training.names, training.X.shape[1])
        self.members = members
        self.rows_, self.row_weights = rows, row_weights

    def __len__(self) -> int:
        return len(self.members)

    @property
    def features_(self) -> list[Ints]:
        every = np.arange(self.n_columns)
        return [every if member.features is None else member.features for member in self.members]

    @property
    def nbytes(self) -> int:
        """An estimate, for the bound on shared memory."""
        return len(self) * len(pickle.dumps(self.members[0].classifier))

    def _outputs(self, X: Floats, supports: bool, n_jobs: int | None) -> Outputs:
        X = np.require(X, requirements=["C_CONTIGUOUS", "WRITEABLE"])
        result = self._blank((len(X),), supports)

        def consult(position: int) -> None:
            found = self.members[position].outputs(X, self.classes_, supports)
            _put(result, (slice(None), position), found)

        thread_map(consult, range(len(self)), n_jobs if len(X) > 1000 else 1)
        return result

    def _held_out(
        self, training: PoolData, groups: Ints | None, supports: bool, tuning: bool, seed: int,
        n_jobs: int | None,
    ) -> HeldOut:  # fmt: skip
        """Out-of-fold. For tuning, version f of a row's output has seen neither it nor fold f."""
        assert self.rows_ is not None
        drawn = self.rows_
        folds = stratified_parts(training.y, _CROSSFIT_FOLDS, np.random.default_rng(seed), groups)
        outputs = self._blank((len(folds),), supports)
        retrained = self._blank((_CROSSFIT_FOLDS, len(folds)), supports) if tuning else None
        pairs = list(combinations_with_replacement(np.unique(folds).tolist(), 2))

        def retrain(position: int) -> None:
            rows = drawn[position]
            for one, other in (pair for pair in pairs if tuning or pair[0] == pair[1]):
                kept = ~np.isin(folds[rows], (one, other))
                weights = None if self.row_weights is None else self.row_weights[position][kept]
                member = self.members[position].trained(training, rows[kept], weights)
                for fold, version in {(one, other), (other, one)}:
                    held = np.flatnonzero(folds == fold)
                    found = member.outputs(training.X[held], self.classes_, supports)
                    if one == other:
                        _put(outputs, (held, position), found)
                    if retrained is not None:
                        _put(retrained, (version, held, position), found)

        thread_map(retrain, range(len(self)), n_jobs)
        return HeldOut(outputs, retrained, folds if tuning else None)

    def _blank(self, leading: tuple[int, ...], supports: bool) -> Outputs:
        shape = (*leading, len(self))
        return Outputs(
            np.zeros(shape, np.int32),
            np.zeros((*shape, len(self.classes_)), np.float32) if supports else None,
        )


def _put(target: Outputs, where: tuple[Ints | int | slice, ...], found: Outputs) -> None:
    target.labels[where] = found.labels
    if target.supports is not None:
        target.supports[where] = found.supports
