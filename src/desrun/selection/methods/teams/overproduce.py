"""Static and dynamic overproduce-and-choose (Dos Santos, Sabourin and Maupin 2008)."""

import numpy as np

from desrun.core.arrays import Array, Bools, Floats, Ints
from desrun.core.errors import check_choice, check_number
from desrun.core.parallel import chunks
from desrun.selection.grid import Grid
from desrun.selection.methods.teams.genetic import OBJECTIVES, evolve
from desrun.selection.methods.teams.votes import ABSTAINS, Ballots, ballots
from desrun.selection.queries import Queries
from desrun.selection.selection_set import SelectionSet
from desrun.selection.selector import CompetenceSelector, Decision, Selector, or_else

_CHUNK_ROWS = 2048


class _TeamSearch(Selector):
    def __init__(
        self,
        objective: str = "error",
        population: int = 32,
        generations: int = 100,
        min_members: int = 5,
    ) -> None:
        self.objective = objective
        self.population = population
        self.generations = generations
        self.min_members = min_members

    def check_params(self) -> None:
        super().check_params()
        check_choice("objective", self.objective, OBJECTIVES)
        check_number("population", self.population, 1, 10_000, whole=True)
        check_number("generations", self.generations, 0, whole=True)
        check_number("min_members", self.min_members, 1, whole=True)

    def fit(self, selection: SelectionSet) -> None:
        self.teams_ = evolve(
            OBJECTIVES[self.objective](selection), selection.outputs.shape[1], self.min_members,
            self.population, self.generations, selection.seed,
        )  # fmt: skip


class SOCS(_TeamSearch, CompetenceSelector):
    """A genetic search on the selection set finds one team of members, which answers every query.

    objective
        "error" of the team's vote, or a diversity: low "double_fault" or high "ambiguity".
    min_members
        The smallest team allowed; a smaller pool is kept whole.

    After `fit`, `teams_` is the last population, as (teams, members) flags with the best first.
    """

    def competence(self, queries: Queries, ks: Ints) -> Array:
        return np.tile(self.teams_[0].astype(np.float64), (len(queries), 1, 1))


class DOCS(_TeamSearch):
    """Of the population that `SOCS` ends with, the team with the most confident vote answers.

    Equally confident teams vote; if that is a tie, the next most confident teams join them.

    confidence
        "ambiguity": the winner's share of the team's votes. "margin": its lead over the next
        class, as a share. "strength": that lead times the team's precision for the winner.
    """

    def __init__(
        self,
        objective: str = "error",
        population: int = 32,
        generations: int = 100,
        min_members: int = 5,
        confidence: str = "margin",
    ) -> None:
        super().__init__(objective, population, generations, min_members)
        self.confidence = confidence

    def check_params(self) -> None:
        super().check_params()
        check_choice("confidence", self.confidence, ("ambiguity", "margin", "strength"))

    def fit(self, selection: SelectionSet) -> None:
        super().fit(selection)
        if self.confidence != "strength":
            return
        # (teams, classes): how often the team answers the class, and how often rightly.
        self.said_, self.right_ = np.zeros((2, len(self.teams_), selection.n_classes))
        for rows in chunks(len(selection), _CHUNK_ROWS):
            winners = ballots(selection.outputs[rows], self.teams_, selection.n_classes).winner
            places = np.arange(len(self.teams_)), winners
            np.add.at(self.said_, places, 1.0)
            np.add.at(self.right_, places, (winners == selection.y[rows, None]) * 1.0)

    def cells_per_query(self, selection: SelectionSet) -> int:
        return 8 * len(self.teams_)

    def decide(self, queries: Queries, grid: Grid) -> Decision:
        eligible = queries.eligible
        if eligible is None:
            eligible = np.ones_like(queries.answers, bool)[:, None]
        parts = [self._decide(queries, flags) for flags in eligible.transpose(1, 0, 2)]
        scores, weights = (np.concatenate(part, axis=1) for part in zip(*parts, strict=True))
        return Decision(scores[:, :, None, None], weights)

    def _decide(self, queries: Queries, eligible: Bools) -> tuple[Floats, Floats]:
        """Scores, and for each member the share of the deciding teams that it is in."""
        answers = np.where(eligible, queries.answers, ABSTAINS)
        votes = ballots(answers, self.teams_, queries.selection.n_classes)
        voting = votes.cast > 0
        winners = np.where(voting, votes.winner, queries.answers[:, :1])
        confidence = np.where(voting, self._confidence(votes), -1)[:, None]
        deciding = confidence == confidence.max(axis=2, keepdims=True)
        scores = queries.tally(deciding, winners)
        tied = (scores == scores.max(axis=2, keepdims=True)).sum(axis=2, keepdims=True) > 1
        second_level = np.where(deciding, -1, confidence).max(axis=2, keepdims=True)
        deciding = (deciding | (tied & (confidence == second_level))) & voting[:, None]
        seats = (deciding[:, 0].astype(np.float64) @ self.teams_ * eligible)[:, None]  # Exact.
        weights = or_else(
            seats / np.maximum(deciding.sum(axis=2, keepdims=True), 1), eligible[:, None]
        )
        return or_else(queries.tally(deciding, winners), queries.tally(weights)), weights

    def _confidence(self, votes: Ballots) -> Floats:
        """One division of whole numbers, so that equal fractions are equal."""
        above: Array = votes.top if self.confidence == "ambiguity" else votes.top - votes.second
        below: Array = votes.cast
        if self.confidence == "strength":
            places = np.arange(len(self.teams_)), votes.winner
            above, below = above * self.right_[places], below * self.said_[places]
        fractions: Floats = above / np.maximum(below, 1)
        return fractions
