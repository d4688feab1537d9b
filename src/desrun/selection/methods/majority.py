"""The plain vote of the pool, which selection has to beat."""

import numpy as np

from desrun.core.arrays import Array, Ints
from desrun.pools import RandomSubspace
from desrun.selection.queries import Queries
from desrun.selection.selector import CompetenceSelector


class Majority(CompetenceSelector):
    """Every member votes once.

    Parameters
    ----------
    voting : {"hard", "soft"}, default="hard"
        "soft" adds up the members' probabilities, and not their votes.

    Examples
    --------
    >>> from desrun import DynamicEnsemble
    >>> X, y = [[x] for x in range(40)], [0] * 20 + [1] * 20
    >>> DynamicEnsemble(Majority(), random_state=0).fit(X, y).predict([[1], [38]])
    array([0, 1])
    """

    def __init__(self, voting: str = "hard") -> None:
        self.voting = voting

    def competence(self, queries: Queries, ks: Ints) -> Array:
        return np.ones((len(queries), 1, queries.answers.shape[1]))


class NearestNeighbour(Majority):
    """1-NN on all the features of the rows that would have trained the pool.

    Examples
    --------
    >>> from desrun import DynamicEnsemble
    >>> X, y = [[x] for x in range(40)], [0] * 20 + [1] * 20
    >>> DynamicEnsemble(NearestNeighbour(), random_state=0).fit(X, y).predict([[1], [38]])
    array([0, 1])
    """

    own_pool = RandomSubspace(n_members=1, n_features=1.0)

    def __init__(self) -> None:
        """It has no parameters."""
