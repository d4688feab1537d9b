"""KNOP (Cavalin, Sabourin and Suen 2013)."""

import numpy as np

from desrun.core.arrays import Array, Ints
from desrun.core.memo import shared
from desrun.neighbors import Neighbours
from desrun.neighbors.matrix import Matrix
from desrun.pools import Outputs
from desrun.selection.methods.profiles import ProfileSearch
from desrun.selection.queries import Queries
from desrun.selection.selection_set import SelectionSet
from desrun.selection.selector import CompetenceSelector


class KNOP(CompetenceSelector):
    """K-nearest output profiles: KNORA-U, with neighbours found by what the members say.

    A row's output profile is the list of all the members' probabilities for it. Each member votes
    once for each of the k rows with the nearest profiles that it gets right.

    Parameters
    ----------
    k : int or "auto", default="auto"
        The number of neighbours. "auto" tunes it.
    voting : {"hard", "soft"}, default="hard"
        "soft" adds up the chosen members' probabilities, and not their votes.

    References
    ----------
    Cavalin, Sabourin and Suen (2013), Dynamic selection approaches for multiple classifier systems.
    Neural Computing and Applications 22.

    Examples
    --------
    >>> from desrun import DynamicEnsemble
    >>> X, y = [[x] for x in range(40)], ["low"] * 20 + ["high"] * 20
    >>> model = DynamicEnsemble(KNOP(k=3), random_state=0).fit(X, y)
    >>> model.predict([[3], [36]]).tolist()
    ['low', 'high']
    """

    def __init__(self, k: int | str = "auto", voting: str = "hard") -> None:
        self.k = k
        self.voting = voting

    @property
    def needs_supports(self) -> bool:
        return True

    def neighbours(
        self,
        selection: SelectionSet,
        X: Matrix,
        outputs: Outputs,
        depth: int,
        own_rows: Ints | None,
        n_jobs: int | None,
    ) -> Neighbours:
        known, asked, exclude = selection.supports, outputs.supports, selection.exclusion(own_rows)
        assert known is not None
        assert asked is not None
        return shared(
            lambda: ("profiles", known, asked, depth, *(exclude or ())),
            lambda: ProfileSearch(known).nearest(asked, depth, exclude, n_jobs),
        )

    def competence(self, queries: Queries, ks: Ints) -> Array:
        return queries.hits(ks)

    def choose(self, competence: Array, queries: Queries, ks: Ints) -> Array:
        votes: Array = np.maximum(competence, 0)
        return votes
