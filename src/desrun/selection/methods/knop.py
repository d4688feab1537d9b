"""KNOP (Cavalin, Sabourin and Suen 2013)."""

import numpy as np

from desrun.core.arrays import Array, Floats, Ints
from desrun.neighbors import Neighbours
from desrun.pools import Outputs
from desrun.selection.methods.profiles import ProfileSearch
from desrun.selection.queries import Queries
from desrun.selection.selection_set import SelectionSet
from desrun.selection.selector import CompetenceSelector


class KNOP(CompetenceSelector):
    """KNORA-U on the k rows for which the members' supports are most like those for the query."""

    def __init__(self, k: int | str = "auto", voting: str = "hard") -> None:
        self.k = k
        self.voting = voting

    @property
    def needs_supports(self) -> bool:
        return True

    def neighbours(
        self, selection: SelectionSet, X: Floats, outputs: Outputs, depth: int,
        own_rows: Ints | None, n_jobs: int | None,
    ) -> Neighbours:  # fmt: skip
        assert selection.supports is not None
        assert outputs.supports is not None
        search = ProfileSearch(selection.supports)
        return search.nearest(outputs.supports, depth, selection.exclusion(own_rows), n_jobs)

    def competence(self, queries: Queries, ks: Ints) -> Array:
        return queries.hits(ks)

    def choose(self, competence: Array, queries: Queries, ks: Ints) -> Array:
        votes: Array = np.maximum(competence, 0)
        return votes
