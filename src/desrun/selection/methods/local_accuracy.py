"""Selectors that pick one member by how well it does on the query's k nearest rows."""

import numpy as np

from desrun.core.arrays import Array, Bools, Floats, Ints
from desrun.core.errors import check_number
from desrun.selection.choice import ClassifierSelector
from desrun.selection.queries import Queries, running_sums

_COINCIDENT = 1e-10  # The distance at which a copy of the query is weighed.


class LocalSelector(ClassifierSelector):
    def __init__(
        self,
        k: int | str = "auto",
        selection: str = "best",
        margin: float = 0.1,
        voting: str = "hard",
    ) -> None:
        self.k = k
        self.selection = selection
        self.margin = margin
        self.voting = voting


class OLA(LocalSelector):
    """Overall local accuracy: the share of the neighbours that a member gets right (Woods 1997)."""

    def competence(self, queries: Queries, ks: Ints) -> Array:
        return queries.hits(ks) / ks[:, None]


class LCA(LocalSelector):
    """Local class accuracy: OLA on the neighbours of the class that the member answers."""

    def competence(self, queries: Queries, ks: Ints) -> Array:
        return _running_mean(queries.correct, _of_answered_class(queries), ks)


class MLA(LocalSelector):
    """Modified local accuracy: LCA with each neighbour weighed by 1 / distance (Smits 2002)."""

    def competence(self, queries: Queries, ks: Ints) -> Array:
        return _running_mean(queries.correct, _of_answered_class(queries) * _closeness(queries), ks)


class Rank(LocalSelector):
    """How many neighbours a member gets right before its first mistake (Sabourin 1993)."""

    def competence(self, queries: Queries, ks: Ints) -> Array:
        return queries.streaks(ks)


class MCB(LocalSelector):
    """Multiple classifier behaviour (Giacinto and Roli 2001): OLA on the similar neighbours.

    A neighbour is similar if more than the share `similarity` of the members give it the answer
    that they give the query. If none is, all count.
    """

    def __init__(
        self,
        k: int | str = "auto",
        similarity: float = 0.7,
        selection: str = "diff",
        margin: float = 0.1,
        voting: str = "hard",
    ) -> None:
        super().__init__(k, selection, margin, voting)
        self.similarity = similarity

    def check_params(self) -> None:
        super().check_params()
        check_number("similarity", self.similarity, 0, 1)

    def competence(self, queries: Queries, ks: Ints) -> Array:
        alike = queries.outputs == queries.answers[:, None]
        similar = alike.mean(axis=2, keepdims=True) > self.similarity
        return np.where(
            running_sums(similar, ks) > 0,
            _running_mean(queries.correct, similar, ks),
            queries.hits(ks) / ks[:, None],
        )


class APriori(LocalSelector):
    """A member's support for the neighbours' classes, by 1 / distance (Giacinto and Roli 1999)."""

    def __init__(
        self,
        k: int | str = "auto",
        selection: str = "diff",
        margin: float = 0.1,
        voting: str = "hard",
    ) -> None:
        super().__init__(k, selection, margin, voting)

    @property
    def needs_supports(self) -> bool:
        return True

    def competence(self, queries: Queries, ks: Ints) -> Array:
        supports = queries.neighbour_supports(queries.labels[..., None])
        return _running_mean(supports, self._weights(queries), ks)

    def _weights(self, queries: Queries) -> Floats:
        return _closeness(queries)


class APosteriori(APriori):
    """APriori on the neighbours of the class that the member answers."""

    def _weights(self, queries: Queries) -> Floats:
        return _of_answered_class(queries) * _closeness(queries)


def _of_answered_class(queries: Queries) -> Bools:
    """(q, n, M)"""
    flags: Bools = queries.labels[..., None] == queries.answers[:, None]
    return flags


def _closeness(queries: Queries) -> Floats:
    """(q, n, 1)"""
    return 1 / np.where(queries.distances > 0, queries.distances, _COINCIDENT)[..., None]


def _running_mean(values: Array, weights: Array, ks: Ints) -> Floats:
    """The weighted mean over the first k neighbours; 0 where they have no weight."""
    totals = running_sums(weights, ks)
    means: Floats = running_sums(values * weights, ks) / np.where(totals > 0, totals, 1)
    return means
