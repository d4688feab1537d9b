"""The base classes of selectors."""

from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal

import numpy as np
from sklearn.base import BaseEstimator

from desrun.core.arrays import Array, Floats, Ints
from desrun.core.errors import InputError, check_choice
from desrun.neighbors import Neighbours
from desrun.pools import Outputs, PoolGenerator
from desrun.selection.grid import AXES, Grid, check_setting
from desrun.selection.queries import Queries
from desrun.selection.selection_set import SelectionSet

CandidateClasses = Literal["members", "neighbours", "any"]


@dataclass(frozen=True)
class Decision:
    """A selector's answer for q queries. An axis that makes no difference may have length 1."""

    scores: Floats  # (q, k, v, threshold, slots), at least 0; the first of the largest wins
    weights: Array  # (q, k, members); a member is selected where its weight is above 0
    reasons: dict[str, Array] = field(default_factory=dict)  # for `explain`: (q, any, members)


class Selector(BaseEstimator):  # type: ignore[misc]
    """A rule from arrays to class scores. Parameters named k, v or threshold may be "auto"."""

    own_pool: ClassVar[PoolGenerator | None] = None  # replaces the ensemble's pool

    @property
    def needs_supports(self) -> bool:
        """Whether it reads the members' probabilities."""
        return False

    @property
    def candidate_classes(self) -> CandidateClasses:
        """What can score: classes that members answer, neighbours' classes too, or any class."""
        return "members"

    def settings(self) -> dict[str, Any]:
        """Its axes of the grid."""
        return {name: getattr(self, name) for name in AXES if hasattr(self, name)}

    def check_params(self) -> None:
        for name, value in self.settings().items():
            check_setting(name, value)

    def fit(self, selection: SelectionSet) -> None:
        """Learn whatever does not depend on the query."""

    def neighbours(
        self, selection: SelectionSet, X: Floats, outputs: Outputs, depth: int,
        own_rows: Ints | None, n_jobs: int | None,
    ) -> Neighbours:  # fmt: skip
        """The region of competence. Its first k must be the region for k, whatever `depth` is."""
        return selection.neighbours(X, depth, own_rows, n_jobs)

    def cells_per_query(self, selection: SelectionSet) -> int:
        """The size of its working arrays beyond the neighbours', which bounds a chunk."""
        return 0

    def decide(self, queries: Queries, grid: Grid) -> Decision:
        raise NotImplementedError


class CompetenceSelector(Selector):
    """Rates each member, chooses by the ratings, and lets the chosen vote.

    Write `competence`, and `choose` unless the most competent members are to vote once each.
    """

    voting = "hard"  # "soft" adds the chosen members' probabilities

    @property
    def needs_supports(self) -> bool:
        return self.voting == "soft"

    @property
    def candidate_classes(self) -> CandidateClasses:
        return "any" if self.voting == "soft" else "members"

    def check_params(self) -> None:
        super().check_params()
        check_choice("voting", self.voting, ("hard", "soft"))

    def competence(self, queries: Queries, ks: Ints) -> Array:
        """(q, len(ks), members), or with 1 for len(ks) if k makes no difference."""
        raise NotImplementedError

    def choose(self, competence: Array, queries: Queries, ks: Ints) -> Array:
        """Each member's weight. One that a modifier has ruled out has competence -inf."""
        return most_competent(competence)

    def decide(self, queries: Queries, grid: Grid) -> Decision:
        competence = self.competence(queries, grid.k)
        eligible: Any = True if queries.eligible is None else queries.eligible
        rated = competence if eligible is True else np.where(eligible, competence, -np.inf)
        chosen = self.choose(rated, queries, grid.k)
        # With nobody chosen, everybody votes once.
        weights = or_else(chosen if eligible is True else np.where(eligible, chosen, 0), eligible)
        if self.voting == "soft":
            assert queries.supports is not None
            scores = np.einsum("qkm,qmc->qkc", weights.astype(np.float64), queries.supports)
        else:
            scores = queries.tally(weights)
        return Decision(scores[:, :, None, None], weights, {"competence": competence})


class Modifier(Selector):
    """A selector around another, to which it leaves all that it does not change."""

    selector: Selector

    @property
    def needs_supports(self) -> bool:
        return self.selector.needs_supports

    @property
    def candidate_classes(self) -> CandidateClasses:
        return self.selector.candidate_classes

    def settings(self) -> dict[str, Any]:
        """Both selectors share each axis. None here means the inner one's value, else "auto"."""
        settings = self.selector.settings()
        for name, value in super().settings().items():
            inner = settings.get(name, "auto")
            if value not in (None, "auto", inner) and inner != "auto":
                raise InputError(f"{name}={value!r} differs from the inner selector's {inner!r}")
            settings[name] = inner if value in (None, "auto") else value
        return settings

    def check_params(self) -> None:
        check_selector(self.selector)
        super().check_params()

    def fit(self, selection: SelectionSet) -> None:
        self.selector.fit(selection)

    def neighbours(
        self, selection: SelectionSet, X: Floats, outputs: Outputs, depth: int,
        own_rows: Ints | None, n_jobs: int | None,
    ) -> Neighbours:  # fmt: skip
        return self.selector.neighbours(selection, X, outputs, depth, own_rows, n_jobs)

    def cells_per_query(self, selection: SelectionSet) -> int:
        return self.selector.cells_per_query(selection)

    def decide(self, queries: Queries, grid: Grid) -> Decision:
        return self.selector.decide(queries, grid)


def check_selector(selector: Any) -> None:
    if not isinstance(selector, Selector):
        raise InputError(f"selector={selector!r} must be a selector, such as KNORA() or DESCOLA()")
    selector.check_params()


def most_competent(competence: Array) -> Array:
    best: Array = competence == competence.max(axis=2, keepdims=True)
    return best


def or_else(weights: Array, fallback: Any) -> Array:
    """`weights`, but `fallback` for each query and k at which they are all 0."""
    cast = weights.any(axis=2, keepdims=True)
    return weights if cast.all() else np.where(cast, weights, fallback)
