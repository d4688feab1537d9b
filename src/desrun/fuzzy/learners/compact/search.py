"""Proposing rules: new ones by beam search, and variants of those in the model."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from desrun.core.arrays import Floats, Ints
from desrun.fuzzy.learners.compact.conditions import ConditionTable
from desrun.fuzzy.learners.compact.overlap import JointGains
from desrun.fuzzy.learners.compact.terms import Premise

# The histograms pick this many candidates, which are then rated beside the present rules.
_CANDIDATES, _VARIANTS_A_STEM = 16, 6
_BEAM_WIDTH = 4
_SINGLE_PROPOSALS, _LONGER_PROPOSALS = 3, 2
# Early on, a long premise gains by standing in for several short ones that are still to come.
_LENGTH_DISCOUNT = 0.75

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
    present : dict
        The firing on those rows of each premise that moves the class's odds, the empty one first.
    ridge : float
        The penalty on squared weights by which rules are rated.
    """

    conditions: ConditionTable
    rows: Ints
    g: Floats
    h: Floats
    p: Floats
    is_last_class: bool
    length_cost: Callable[[int], float]
    present: dict[Premise, Floats]
    ridge: float

    def new_premises(self, longest: int, taken: set[Premise]) -> list[Proposal]:
        """The most profitable few that the beam meets, each mostly on columns of its own."""
        beam: list[Premise] = [()]
        found = []
        for length in range(1, longest + 1):
            if not (candidates := self._extend(beam, _CANDIDATES)):
                break
            best, discount = (
                self._ranked(candidates)[:_BEAM_WIDTH],
                _LENGTH_DISCOUNT ** (length - 1),
            )
            found += [(profit * discount, premise) for profit, premise in best]
            beam = [premise for _, premise in best]

        chosen: list[Proposal] = []
        used: set[int] = set()
        for profit, premise in sorted(found, key=lambda proposal: -proposal[0]):
            columns = {literal.column for literal in premise}
            if premise not in taken and 2 * len(columns & used) < len(columns):
                chosen.append((profit, premise))
                used |= columns
        return chosen[: _SINGLE_PROPOSALS if longest == 1 else _LONGER_PROPOSALS]

    def column_profits(self) -> Floats:
        """For each column, the profit of its best rule of one condition."""
        return self._rate(())[0]

    def best_variant(self, premise: Premise, weight: float, longest: int) -> Premise:
        """The premise with one condition changed, dropped or added, if that would serve better."""
        others = self._without(premise, weight)
        shorter = [premise[:i] + premise[i + 1 :] for i in range(len(premise))]
        stems = shorter + [premise] * (len(premise) < longest)
        changed = [new for stem in stems for new in others._extend([stem], _VARIANTS_A_STEM)]
        variants = [each for each in dict.fromkeys([premise, *shorter, *changed]) if each]
        return others._ranked(variants)[0][1]

    def _ranked(self, premises: list[Premise]) -> list[Proposal]:
        """The premises with their profits beside the present rules, the best first."""
        conditions = self.conditions
        gains = self._joint.of(np.array([conditions.firing(each, self.rows) for each in premises]))
        costs = [self.length_cost(len(each)) + conditions.cost(each) for each in premises]
        proposals = zip((gains - costs).tolist(), premises, strict=True)
        return sorted(proposals, key=lambda proposal: -proposal[0])

    @cached_property
    def _joint(self) -> JointGains:
        return JointGains(np.array([*self.present.values()]), self.g, self.h, self.ridge)

    def _without(self, premise: Premise, weight: float) -> "ClassSearch":
        """The search as it would be without this rule, once the intercept had made up for it."""
        firing, p = self.conditions.firing(premise, self.rows), self.p
        lift = weight * (firing - self.h @ firing / self.h.sum())
        odds = p / (1 - p) * np.exp(-np.clip(lift, -20, 20))
        new_p, row_weights = odds / (1 + odds), self.h / (p * (1 - p))
        g, h = self.g + row_weights * (p - new_p), row_weights * new_p / (1 + odds)
        others = {other: own for other, own in self.present.items() if other != premise}
        return replace(self, g=g - h * (g.sum() / h.sum()), h=h, p=new_p, present=others)

    def _rate(self, stem: Premise) -> tuple[Floats, Ints]:
        firing = self.conditions.firing(stem, self.rows)
        return self.conditions.rate(firing, self.rows, self.g, self.h, self.is_last_class)

    def _extend(self, stems: list[Premise], count: int) -> list[Premise]:
        """The best premises that are a stem and one more condition, no two on the same columns."""
        conditions, n_columns = self.conditions, len(self.conditions.sample.values)
        profits, choices = np.empty((len(stems), n_columns)), []
        for stem, row in zip(stems, profits, strict=True):
            row[:], chosen = self._rate(stem)
            choices.append(chosen)
            row -= conditions.cost(stem)
            row[[literal.column for literal in stem]] = -np.inf
        best: dict[frozenset[int], Premise] = {}
        for position in np.argsort(-profits, axis=None, kind="stable"):
            at, column = divmod(int(position), n_columns)
            if len(best) == count or profits[at, column] == -np.inf:
                break
            columns = frozenset([column, *(literal.column for literal in stems[at])])
            if columns not in best:
                premise = (*stems[at], conditions.literal(column, choices[at][column]))
                best[columns] = tuple(sorted(premise))
        return list(best.values())
