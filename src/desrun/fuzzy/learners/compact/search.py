"""Proposing rules: new ones by beam search, and variants of those in the model."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from desrun.core.arrays import Floats, Ints
from desrun.fuzzy.learners.compact.conditions import ConditionTable
from desrun.fuzzy.learners.compact.gains import GAIN_RIDGE
from desrun.fuzzy.learners.compact.terms import Premise

_BEAM_WIDTH = 4
_SINGLE_PROPOSALS, _LONGER_PROPOSALS = 3, 2
# Early on, a long premise gains by standing in for several short ones that are still to come.
_LENGTH_DISCOUNT = 0.8

Proposal = tuple[float, Premise]


@dataclass(frozen=True)
class ClassSearch:
    """The search for one class's rules, on rows that stand for the whole sample.

    Attributes
    ----------
    conditions : ConditionTable
    rows : ndarray
    g, h : ndarray
        The class's centred y - p, and p(1 - p), on those rows and times their weights.
    p : ndarray
        The class's probabilities on those rows.
    is_last_class : bool
    length_cost : callable
        What a premise costs for its number of conditions.
    """

    conditions: ConditionTable
    rows: Ints
    g: Floats
    h: Floats
    p: Floats
    is_last_class: bool
    length_cost: Callable[[int], float]

    def new_premises(self, longest: int, taken: set[Premise]) -> list[Proposal]:
        """The most profitable few that the beam meets, each mostly on columns of its own."""
        beam: list[Premise] = [()]
        found = []
        for length in range(1, longest + 1):
            if not (best := self._extend(beam, _BEAM_WIDTH)):
                break
            discount, cost = _LENGTH_DISCOUNT ** (length - 1), self.length_cost(length)
            found += [((profit - cost) * discount, premise) for profit, premise in best]
            beam = [premise for _, premise in best]

        chosen: list[Proposal] = []
        used: set[int] = set()
        for profit, premise in sorted(found, key=lambda proposal: -proposal[0]):
            columns = {literal.column for literal in premise}
            if premise not in taken and 2 * len(columns & used) < len(columns):
                chosen.append((profit, premise))
                used |= columns
        return chosen[: _SINGLE_PROPOSALS if longest == 1 else _LONGER_PROPOSALS]

    def best_variant(self, premise: Premise, weight: float, longest: int) -> Premise:
        """The premise with one condition changed, dropped or added, if that would serve better."""
        conditions, others = self.conditions, self._without(premise, weight)
        g, h, total_h = others.g, others.h, others.h.sum()

        def profit(candidate: Premise) -> float:
            mu = conditions.firing(candidate, self.rows).astype(np.float64)
            spread = max(h @ mu**2 - (h @ mu) ** 2 / total_h, 0) + GAIN_RIDGE
            cost = self.length_cost(len(candidate)) + conditions.cost(candidate)
            return float(max(float(g @ mu), 0.0) ** 2 / (2 * spread) - cost)

        shorter = [premise[:i] + premise[i + 1 :] for i in range(len(premise))]
        stems = shorter + [premise] * (len(premise) < longest)
        changed = [new for stem in stems for _, new in others._extend([stem], 1)]
        return max(filter(None, dict.fromkeys([premise, *shorter, *changed])), key=profit)

    def _without(self, premise: Premise, weight: float) -> "ClassSearch":
        """The search as it would be without this rule, once the intercept had made up for it."""
        firing, p = self.conditions.firing(premise, self.rows), self.p
        lift = weight * (firing - self.h @ firing / self.h.sum())
        odds = p / (1 - p) * np.exp(-np.clip(lift, -20, 20))
        new_p, row_weights = odds / (1 + odds), self.h / (p * (1 - p))
        g, h = self.g + row_weights * (p - new_p), row_weights * new_p / (1 + odds)
        return replace(self, g=g - h * (g.sum() / h.sum()), h=h, p=new_p)

    def _extend(self, stems: list[Premise], count: int) -> list[Proposal]:
        """The best premises that are a stem and one more condition, no two on the same columns."""
        conditions, n_columns = self.conditions, len(self.conditions.sample.values)
        profits, choices = np.empty((len(stems), n_columns)), []
        for stem, row in zip(stems, profits, strict=True):
            firing = conditions.firing(stem, self.rows)
            row[:], chosen = conditions.rate(firing, self.rows, self.g, self.h, self.is_last_class)
            choices.append(chosen)
            row -= conditions.cost(stem)
            row[[literal.column for literal in stem]] = -np.inf
        best: dict[frozenset[int], Proposal] = {}
        for position in np.argsort(-profits, axis=None, kind="stable"):
            at, column = divmod(int(position), n_columns)
            if len(best) == count or profits[at, column] == -np.inf:
                break
            columns = frozenset([column, *(literal.column for literal in stems[at])])
            if columns not in best:
                premise = (*stems[at], conditions.literal(column, choices[at][column]))
                best[columns] = profits[at, column], tuple(sorted(premise))
        return list(best.values())
