"""The usual ways from competences to votes: one classifier, or an ensemble."""

from collections.abc import Callable

import numpy as np

from desrun.core.arrays import Array, Bools, Ints
from desrun.core.errors import check_choice, check_number
from desrun.selection.queries import Queries
from desrun.selection.selector import CompetenceSelector, most_competent

# Competences are fractions, so one exactly `margin` worse must not get in by a rounding error.
_ROUNDING = 1e-9


class ClassifierSelector(CompetenceSelector):
    """Dynamic classifier selection. One member answers. Write `competence`.

    Attributes
    ----------
    selection : {"best", "all", "random", "diff"}
        "best": the first of the most competent members answers. "all": they all vote.
        "random": one of them is drawn. "diff": one is drawn from those less than `margin` worse.
    margin : float
    """

    selection = "best"
    margin = 0.1

    def check_params(self) -> None:
        super().check_params()
        check_choice("selection", self.selection, ("best", "all", "random", "diff"))
        check_number("margin", self.margin, 0, 1)

    def choose(self, competence: Array, queries: Queries, ks: Ints) -> Array:
        if self.selection == "best":
            return _only(competence.argmax(axis=2), competence.shape[2])
        contenders = most_competent(competence)
        if self.selection == "all":
            return contenders
        if self.selection == "diff":
            best = competence.max(axis=2, keepdims=True)
            contenders |= competence > best - self.margin + _ROUNDING
        places = contenders.cumsum(axis=2, dtype=np.int32)
        drawn = (queries.chance()[:, None] * places[..., -1]).astype(np.int32)
        return _only((places > drawn[..., None]).argmax(axis=2), competence.shape[2])


class EnsembleSelector(CompetenceSelector):
    """Dynamic ensemble selection. Write `competence`, and `cutoff` unless it is chance.

    Attributes
    ----------
    mode : {"selection", "hybrid", "weighting"}
        "selection": the members above the cutoff vote once each. "hybrid": they vote with their
        competence. "weighting": all vote with it. If nobody is above the cutoff, everybody is.
    """

    mode = "selection"

    def check_params(self) -> None:
        super().check_params()
        check_choice("mode", self.mode, ("selection", "weighting", "hybrid"))

    def cutoff(self, queries: Queries) -> float:
        """The competence that a member must exceed."""
        return 1 / queries.selection.n_classes

    def choose(self, competence: Array, queries: Queries, ks: Ints) -> Array:
        selected: Bools = competence > self.cutoff(queries)
        if self.mode == "selection":
            return selected
        weights: Array = np.maximum(competence, 0)
        if self.mode == "hybrid":
            weights *= selected | ~selected.any(axis=2, keepdims=True)
        return weights


def share_of(n_members: int, share: float, rounded: Callable[[float], float] = np.floor) -> int:
    """That `share` of `n_members`, `rounded` to a whole number of at least 1."""
    return max(1, int(rounded(round(n_members * share, 9))))


def leading(ratings: Array, count: int) -> Bools:
    """Flags the `count` highest ratings along the last axis. Of equals, the later member leads."""
    order = np.argsort(ratings, axis=-1, kind="stable")
    flags = np.zeros(ratings.shape, bool)
    np.put_along_axis(flags, order[..., -count:], True, axis=-1)
    return flags


def _only(members: Ints, n_members: int) -> Bools:
    flags: Bools = members[..., None] == np.arange(n_members)
    return flags
