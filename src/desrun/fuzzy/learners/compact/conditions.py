"""Every condition on offer for one sample and one set of knots, and how to find the best."""

from collections.abc import Iterable
from functools import lru_cache

import numpy as np

from desrun.core.arrays import Floats, Ints
from desrun.fuzzy.learners.compact import gains, terms
from desrun.fuzzy.learners.compact.bins import MOST_NUMERIC_BINS, Bins
from desrun.fuzzy.learners.compact.sample import Sample
from desrun.fuzzy.vocabulary import Literal, Vocabulary

_CACHE_CELLS = 1 << 24


class Conditions:
    def __init__(
        self, sample: Sample, categories: list[list[str] | None], knots: list[Floats]
    ) -> None:
        self.sample, self.categories = sample, categories
        self.is_categorical = np.array([names is not None for names in categories])
        self.bins = Bins.of(sample, self.is_categorical)
        slots = self.bins.starts[:-1, None] + np.arange(MOST_NUMERIC_BINS)
        self._bin_means = self.bins.mean.take(slots, mode="clip")
        self.membership = lru_cache(max(64, _CACHE_CELLS // len(sample)))(self._membership)
        self.knots = list(knots)
        self.graded = [terms.graded_literals(j, peaks) for j, peaks in enumerate(knots)]
        self._flat = [literal for literals in self.graded for literal in literals]
        self._literal_starts = np.cumsum([0, *map(len, self.graded)])
        self._degrees = Vocabulary.of(self._flat).memberships(self._bin_means)

    def move_knots(self, moved: dict[int, Floats]) -> dict[Literal, Literal]:
        """Give some columns new knots. Returns what each of their graded literals became."""
        became: dict[Literal, Literal] = {}
        for column, knots in moved.items():
            literals = terms.graded_literals(column, knots)
            became.update(zip(self.graded[column], literals, strict=True))
            own = slice(*self._literal_starts[column : column + 2])
            self.knots[column], self.graded[column], self._flat[own] = knots, literals, literals
            self._degrees[own] = Vocabulary.of(literals).memberships(self._bin_means)
        return became

    def vocabulary(self, literals: Iterable[Literal]) -> Vocabulary:
        """Where training had missing cells, one counts as the column's known cells on average."""
        listed = list(literals)
        vocabulary = Vocabulary.of(listed)
        for position, literal in enumerate(listed):
            if self.bins.has_missing[literal.column] and not terms.is_missing(literal):
                cells = self.sample.values[literal.column, None]
                degrees = Vocabulary.of([literal._replace(column=0)]).memberships(cells)[0]
                average = np.average(degrees, weights=self.sample.weights * ~np.isnan(cells[0]))
                vocabulary.if_missing[position] = round(average, 3)
        return vocabulary

    def _membership(self, literal: Literal) -> Floats:
        degrees: Floats = self.vocabulary([literal]).memberships(self.sample.values)[0]
        return degrees.astype(np.float32)

    def firing(self, premise: terms.Premise, rows: Ints | slice = slice(None)) -> Floats:
        product = np.ones(len(self.sample) if isinstance(rows, slice) else len(rows), np.float32)
        for literal in premise:
            product *= self.membership(literal)[rows]
        return product

    def rate(
        self, premise: terms.Premise, rows: Ints, g: Floats, h: Floats, cut_discount: float
    ) -> tuple[Floats, Ints]:
        """For each column, the gain of `premise` with that column's best condition, and which."""
        bins, n_columns = self.bins, len(self.categories)
        histogram = np.zeros((bins.starts[-1] + 1, 3))
        firing = self.firing(premise, rows)
        gains.fill_histogram(bins.row_starts, bins.row_slots, rows, g, h, firing, histogram)
        best = np.empty(n_columns)
        choices = np.empty((n_columns, 3 + gains.MOST_CATEGORIES), dtype=np.int64)
        gains.rate_columns(
            *(histogram, bins.starts, bins.fullest, bins.share, bins.has_missing),
            *(self.is_categorical, self._literal_starts, self._degrees),
            total_h=float(h.sum()),
            cut_discount=cut_discount,
            gains=best,
            choices=choices,
        )
        for literal in premise:
            best[literal.column] = 0
        return best, choices

    def literal(self, column: int, choice: Ints) -> Literal:
        kind, flag, size, *positions = choice.tolist()
        if kind == gains.GRADED:
            return self._flat[int(positions[0])]
        if kind == gains.IS_MISSING:
            return terms.missing_literal(column, bool(flag))
        slots = self.bins.starts[column] + np.array(positions[:size])
        if (names := self.categories[column]) is not None:
            codes = self.bins.highest[slots].astype(int).tolist()
            return terms.category_literal(column, names, codes, bool(flag))
        below, above = self.bins.highest[slots[0]], self.bins.lowest[slots[0] + 1]
        return terms.cut_literal(column, below, above, bool(flag))
