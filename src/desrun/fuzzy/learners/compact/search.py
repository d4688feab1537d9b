"""Proposing rules: new ones by beam search, and variants of those in the model."""

from dataclasses import dataclass

import numpy as np

from desrun.core.arrays import Floats, Ints
from desrun.fuzzy.learners.compact.conditions import Conditions
from desrun.fuzzy.learners.compact.gains import GAIN_RIDGE
from desrun.fuzzy.learners.compact.sample import draw
from desrun.fuzzy.learners.compact.terms import Premise

_BEAM_WIDTH = 6
_PROPOSALS_A_CLASS = 2
# What each further condition multiplies a gain by, in a new premise and in a variant.
_NEW_DISCOUNT, _VARIANT_DISCOUNT = 0.75, 0.95

Proposal = tuple[float, Premise]


@dataclass(frozen=True)
class Residuals:
    """One class's centred y - p, and p(1 - p), on rows that stand for the whole sample."""

    rows: Ints
    g: Floats
    h: Floats

    @classmethod
    def drawn(cls, g: Floats, h: Floats, size: int, rng: np.random.Generator) -> "Residuals":
        rows, chance = draw(np.abs(g) + h, size, rng)
        g, h = g[rows] / chance, h[rows] / chance
        return cls(rows, g - h * (g.sum() / h.sum()), h)


@dataclass(frozen=True)
class Search:
    """Premises have at most `longest` conditions. A cut's gain is multiplied by `cut_discount`."""

    longest: int
    cut_discount: float

    def new_premises(
        self, conditions: Conditions, residuals: Residuals, taken: set[Premise]
    ) -> list[Proposal]:
        """The best few that the beam meets, each mostly on columns that the others do not use."""
        beam: list[Premise] = [()]
        found = []
        for _ in range(self.longest):
            if not (best := self._extend(conditions, residuals, beam, _BEAM_WIDTH)):
                break
            found += best
            beam = [premise for _, premise in best]

        chosen: list[Proposal] = []
        used: set[int] = set()
        for gain, premise in sorted(found, key=lambda proposal: -proposal[0]):
            columns = {literal.column for literal in premise}
            if premise not in taken and 2 * len(columns & used) < len(columns):
                chosen.append((gain, premise))
                used |= columns
        return chosen[:_PROPOSALS_A_CLASS]

    def best_variant(
        self, conditions: Conditions, residuals: Residuals, premise: Premise, weight: float
    ) -> Premise:
        """The premise with one condition changed, dropped or added, if that would serve better."""
        rows, h, total_h = residuals.rows, residuals.h, residuals.h.sum()
        firing = conditions.firing(premise, rows)
        without = Residuals(rows, residuals.g + weight * h * (firing - h @ firing / total_h), h)

        def gain(candidate: Premise) -> float:
            mu = conditions.firing(candidate, rows).astype(np.float64)
            spread = max(h @ mu**2 - (h @ mu) ** 2 / total_h, 0) + GAIN_RIDGE
            return float(
                max(float(without.g @ mu), 0) ** 2 / spread * _VARIANT_DISCOUNT ** len(candidate)
            )

        shorter = [premise[:i] + premise[i + 1 :] for i in range(len(premise))]
        stems = shorter + [premise] * (len(premise) < self.longest)
        changed = [new for s in stems for _, new in self._extend(conditions, without, [s], 1)]
        return max(filter(None, dict.fromkeys([premise, *shorter, *changed])), key=gain)

    def _extend(
        self, conditions: Conditions, residuals: Residuals, stems: list[Premise], count: int
    ) -> list[Proposal]:
        """The best premises that are a stem and one more condition, no two on the same columns."""
        rows, g, h = residuals.rows, residuals.g, residuals.h
        rated = [conditions.rate(stem, rows, g, h, self.cut_discount) for stem in stems]
        gains = np.concatenate([column_gains for column_gains, _ in rated])
        best: dict[frozenset[int], Proposal] = {}
        for position in np.argsort(-gains, kind="stable"):
            if len(best) == count or gains[position] <= 0:
                break
            stem, column = divmod(int(position), len(conditions.categories))
            columns = frozenset([column, *(literal.column for literal in stems[stem])])
            if columns not in best:
                premise = (*stems[stem], conditions.literal(column, rated[stem][1][column]))
                gain = gains[position] * _NEW_DISCOUNT ** (len(premise) - 1)
                best[columns] = gain, tuple(sorted(premise))
        return list(best.values())
