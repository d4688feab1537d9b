"""Selectors that pick an ensemble by how well its members do on the query's k nearest rows."""

import numpy as np

from desrun.core.arrays import Array, Ints
from desrun.core.errors import check_number
from desrun.selection.choice import EnsembleSelector, leading, share_of
from desrun.selection.queries import Queries
from desrun.selection.selector import CompetenceSelector


class DESP(EnsembleSelector):
    """DES-P: the members whose accuracy on the neighbours is above 1 / classes vote.

    Parameters
    ----------
    k : int or "auto", default="auto"
        The number of neighbours. "auto" tunes it.
    mode : {"selection", "weighting", "hybrid"}, default="selection"
        "selection": the selected members vote once each. "hybrid": their votes are weighted by
        competence. "weighting": all members vote, weighted so. If none is selected, all are.
    voting : {"hard", "soft"}, default="hard"
        "soft" adds up the chosen members' probabilities, and not their votes.

    References
    ----------
    Woloszynski et al. (2012), A measure of competence based on random classification for dynamic
    ensemble selection. Information Fusion 13(3).

    Examples
    --------
    >>> from desrun import DynamicEnsemble
    >>> X, y = [[x] for x in range(40)], ["low"] * 20 + ["high"] * 20
    >>> model = DynamicEnsemble(DESP(k=3), random_state=0).fit(X, y)
    >>> model.predict([[3], [36]]).tolist()
    ['low', 'high']
    """

    def __init__(
        self, k: int | str = "auto", mode: str = "selection", voting: str = "hard"
    ) -> None:
        self.k = k
        self.mode = mode
        self.voting = voting

    def competence(self, queries: Queries, ks: Ints) -> Array:
        return queries.hits(ks) / ks[:, None]


class DESMI(CompetenceSelector):
    """DES-MI, for imbalanced classes: the members that do best on rare neighbours vote.

    A member's competence is its accuracy on the neighbours, each weighted by 1 / (1 + exp(alpha *
    n)), where n is the size of its class in the selection set.

    Parameters
    ----------
    k : int or "auto", default="auto"
        The number of neighbours. "auto" tunes it.
    accurate_share : float, default=0.4
        The share of the pool that votes, rounded down but at least one member.
    alpha : float, default=0.9
        The larger it is, the more the rare classes count.
    voting : {"hard", "soft"}, default="hard"
        "soft" adds up the chosen members' probabilities, and not their votes.

    References
    ----------
    García, Zhang, Altalhi, Alshomrani and Herrera (2018), Dynamic ensemble selection for
    multi-class imbalanced datasets. Information Sciences 445.

    Examples
    --------
    >>> from desrun import DynamicEnsemble
    >>> X, y = [[x] for x in range(40)], ["low"] * 20 + ["high"] * 20
    >>> model = DynamicEnsemble(DESMI(k=3), random_state=0).fit(X, y)
    >>> model.predict([[3], [36]]).tolist()
    ['low', 'high']
    """

    def __init__(
        self,
        k: int | str = "auto",
        accurate_share: float = 0.4,
        alpha: float = 0.9,
        voting: str = "hard",
    ) -> None:
        self.k = k
        self.accurate_share = accurate_share
        self.alpha = alpha
        self.voting = voting

    def check_params(self) -> None:
        super().check_params()
        check_number("accurate_share", self.accurate_share, 0, 1, above=True)
        check_number("alpha", self.alpha, 0, 100, above=True)

    def competence(self, queries: Queries, ks: Ints) -> Array:
        # In logarithms, as the weight of a class of a thousand rows underflows.
        rarity = -np.logaddexp(0, self.alpha * np.bincount(queries.selection.y))[queries.labels]
        # Add the lightest first, so that members with the same weights get exactly equal sums.
        order = np.argsort(rarity, axis=1, kind="stable")
        rows = np.arange(len(queries))[:, None]
        logs = np.where(order[:, None] < ks[:, None], rarity[rows, order][:, None], -np.inf)
        weights = np.exp(logs - logs.max(axis=2, keepdims=True))
        weights /= weights.cumsum(axis=2)[..., -1:]
        right = queries.correct[rows, order].astype(np.float64)
        competence: Array = np.einsum("qkn,qnm->qkm", weights, right)
        return competence

    def choose(self, competence: Array, queries: Queries, ks: Ints) -> Array:
        return leading(competence, share_of(competence.shape[2], self.accurate_share))
