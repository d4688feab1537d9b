"""From competence at the rows of the selection set to competence at any query."""

from functools import cached_property
from typing import Any

import numpy as np

from desrun.core.arrays import Array, Bools, Floats, Ints, kernel
from desrun.core.parallel import chunks
from desrun.neighbors import distance_matrix
from desrun.selection.queries import Queries, running_sums
from desrun.selection.selection_set import SelectionSet
from desrun.selection.selector import CompetenceSelector

_BLOCK_ROWS = 256
_SOURCE_CELLS = 200_000
_FARTHEST = 1e150  # Its square is still finite.


class PotentialSelector(CompetenceSelector):
    """Competence is the mean of a member's `source` at each row, weighted by exp(-distance²).

    Potentials are taken relative to the nearest row's, which changes no mean but cannot underflow.
    """

    k: int | str | None = None  # None spreads over the whole selection set

    @property
    def needs_supports(self) -> bool:
        return True

    def settings(self) -> dict[str, Any]:
        return {} if self.k is None else super().settings()

    def source(self, supports: Floats, truth: Ints, correct: Bools) -> Floats:
        """(rows, members), from (rows, members, classes) supports and each row's true class."""
        raise NotImplementedError

    def fit(self, selection: SelectionSet) -> None:
        assert selection.supports is not None
        self.sources_ = self._sources(selection.outputs, selection.supports, selection.y)

    def cells_per_query(self, selection: SelectionSet) -> int:
        return 4 * _BLOCK_ROWS if self.k is None else 0

    def competence(self, queries: Queries, ks: Ints) -> Array:
        if self.k is None:
            return self._over_all_rows(queries)[:, None]
        squares = np.minimum(queries.distances, _FARTHEST) ** 2
        # Should a modifier put a much nearer row after the first, its potential must stay finite.
        potentials = np.exp(np.minimum(squares[:, :1] - squares, 600))[..., None]
        sums = running_sums(potentials * self._sources_on(queries, queries.neighbours), ks)
        means: Floats = sums / running_sums(potentials, ks)
        return means

    def _over_all_rows(self, queries: Queries) -> Floats:
        """A block of rows at a time, rescaling the sums whenever a nearer row turns up."""
        selection = queries.selection
        exclusion = selection.exclusion(queries.own_rows)
        nearest = np.full(len(queries), _FARTHEST**2)
        sums = np.zeros((1 + self.sources_.shape[1], len(queries)))  # The first is of potentials.
        for block in chunks(len(selection), _BLOCK_ROWS):
            distances = distance_matrix(queries.X, selection.X[block], selection.metric)
            squares = np.minimum(distances, _FARTHEST)
            squares *= squares
            if exclusion is not None:
                squares[exclusion.groups[block, None] == exclusion.barred.T] = np.inf
            nearer = np.minimum(nearest, squares.min(axis=0))
            sums *= np.exp(nearer - nearest)
            nearest = nearer
            potentials = np.exp(np.subtract(nearest, squares, out=squares), out=squares)
            _add_weighted(np.ones((len(potentials), 1)), potentials, sums[:1])
            if queries.held_out is None:
                _add_weighted(self.sources_[block], potentials, sums[1:])
            else:
                rows = np.arange(block.start, block.stop)[None]
                sums[1:] += np.einsum("nq,qnm->mq", potentials, self._sources_on(queries, rows))
        means: Floats = np.ascontiguousarray((sums[1:] / np.maximum(sums[0], 1)).T)
        return means

    def _sources_on(self, queries: Queries, rows: Ints) -> Floats:
        """(q, n, members) at these rows, from members that have not seen the query."""
        plain: Floats = self.sources_[rows]
        if queries.held_out is None:
            return plain
        retrained = queries.held_out.retrained
        assert retrained is not None
        assert queries.own_rows is not None
        if self._unseen.get("of") is not retrained.labels:
            assert retrained.supports is not None
            each = zip(retrained.labels, retrained.supports, strict=True)
            parts = [self._sources(*version, queries.selection.y) for version in each]
            self._unseen.update(sources=np.stack(parts), of=retrained.labels)
        return queries.held_out.unaware_of(queries.own_rows, rows, plain, self._unseen["sources"])

    @cached_property
    def _unseen(self) -> dict[str, Array]:
        """The sources of a cross-fitted pool's other versions, kept from chunk to chunk."""
        return {}

    def _sources(self, labels: Ints, supports: Floats, truth: Ints) -> Floats:
        correct = labels == truth[:, None]
        sources = np.empty(correct.shape)
        for rows in chunks(len(truth), _SOURCE_CELLS // supports[0].size):
            sources[rows] = self.source(supports[rows], truth[rows], correct[rows])
        return sources


@kernel()
def _add_weighted(sources: Floats, potentials: Floats, sums: Floats) -> None:
    """sums += sources.T @ potentials, but row by row in order, whatever the batch."""
    whole = len(sources) // 4 * 4
    for row in range(0, whole, 4):
        p, q, r, s = potentials[row], potentials[row + 1], potentials[row + 2], potentials[row + 3]
        for member in range(len(sums)):
            a, b = sources[row, member], sources[row + 1, member]
            c, d = sources[row + 2, member], sources[row + 3, member]
            total = sums[member]
            for at in range(len(total)):
                total[at] = total[at] + a * p[at] + b * q[at] + c * r[at] + d * s[at]
    for row in range(whole, len(sources)):
        for member in range(len(sums)):
            for at in range(sums.shape[1]):
                sums[member, at] += sources[row, member] * potentials[row, at]
