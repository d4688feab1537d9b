"""Selectors that pick an ensemble by how well its members do on the query's k nearest rows."""

import numpy as np

from desrun.core.arrays import Array, Ints
from desrun.core.errors import check_number
from desrun.selection.choice import EnsembleSelector, leading, share_of
from desrun.selection.queries import Queries
from desrun.selection.selector import CompetenceSelector


class DESP(EnsembleSelector):
    """The members whose local accuracy beats guessing vote (Woloszynski 2012)."""

    def __init__(
        self, k: int | str = "auto", mode: str = "selection", voting: str = "hard"
    ) -> None:
        self.k = k
        self.mode = mode
        self.voting = voting

    def competence(self, queries: Queries, ks: Ints) -> Array:
        return queries.hits(ks) / ks[:, None]


class DESMI(CompetenceSelector):
    """For imbalanced classes (García 2018): the `accurate_share` of the members that are most
    accurate locally vote, where a neighbour weighs 1 / (1 + exp(alpha * the size of its class)).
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
        # Added lightest first, equal sets of weights have equal sums.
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
