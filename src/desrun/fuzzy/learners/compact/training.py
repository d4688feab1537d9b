"""The course of one fit: a draft, then rounds of revision on rows chosen with its help."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from desrun.core.arrays import Floats, Ints
from desrun.core.parallel import chunks
from desrun.fuzzy.learners.compact import blur
from desrun.fuzzy.learners.compact.bins import distinct_cells
from desrun.fuzzy.learners.compact.conditions import Conditions
from desrun.fuzzy.learners.compact.learner import Learner, Rule
from desrun.fuzzy.learners.compact.sample import Sample, draw, weighted_counts
from desrun.fuzzy.learners.compact.search import Search
from desrun.fuzzy.learners.compact.terms import is_cut, is_missing
from desrun.fuzzy.partitions import trimmed_knots
from desrun.fuzzy.rulebase import RuleBase

_N_REVISIONS = 3
N_STEPS = _N_REVISIONS + 2
_WARY_CUT_DISCOUNT = 0.7
_CLEARLY_BETTER = 0.85
# The search works on a sample of at most this many rows, and fewer if they are wide.
_FEWEST_ROWS, _MOST_ROWS = 4000, 50_000
_MOST_CELLS = 1 << 25


@dataclass(frozen=True)
class Training:
    """Everything about a fit but its rows and its budget of rules."""

    data: Sample
    categories: list[list[str] | None]
    n_classes: int
    n_terms: int
    longest: int
    seed: int

    def learn(self, rows: Ints, weights: Floats, budget: int, step: Callable[[], None]) -> RuleBase:
        """Rules for these distinct rows of the data. `step` is called N_STEPS times."""
        rng = np.random.default_rng(self.seed)
        affordable = _MOST_CELLS // (len(self.categories) + 2 * budget)
        size = min(max(affordable, _FEWEST_ROWS), _MOST_ROWS)
        labels = self.data.labels[rows]
        class_weights = weighted_counts(labels, weights, self.n_classes)
        balanced = weights / class_weights[labels] / np.count_nonzero(class_weights)

        def drawn(importance: Floats) -> Sample:
            """A third of the draw is shared equally among the classes, so that none is lost."""
            positions, chance = draw(importance / importance.sum() + balanced / 2, size, rng)
            return self.data.take(rows[positions], weights[positions] / chance)

        sample = drawn(weights)
        origins = self._first_knots(sample)
        conditions = Conditions(sample, self.categories, origins)
        learner = self._draft(conditions, class_weights, budget, rng)
        step()

        n_copies = min(blur.copies_wanted(len(rows)), size // len(rows) - 1)
        if len(rows) > size:
            misfit = self._misfit(learner.rule_base())[rows]
            learner.move_to(drawn(weights * (np.sqrt(misfit) + 0.02)))
        elif n_copies > 1:
            # Blur would hide the sharp thresholds and telling gaps that the draft has found.
            exact = {one.column for one in learner.literals if is_cut(one) or is_missing(one)}
            learner.move_to(blur.blurred(sample, n_copies, exact, conditions.is_categorical, rng))
        step()

        for _ in range(_N_REVISIONS):
            learner.grow(budget + max(2, budget // 3))
            learner.prune(budget)
            learner.vary()
            learner.prune(budget)
            learner.tune(origins)
            step()
        learner.fit_weights(most_steps=10, tolerance=1e-5)
        return learner.rule_base()

    def _draft(
        self, conditions: Conditions, class_weights: Floats, budget: int, rng: np.random.Generator
    ) -> Learner:
        """A draft that takes sharp cuts readily if it is clearly the better, else a wary one.

        Cuts flatter themselves on smooth data, while graded terms only come near a true threshold.
        """
        log_priors = np.log(class_weights + 0.01)
        intercepts = log_priors - log_priors.mean()

        def draft(cut_discount: float) -> Learner:
            rules: dict[Rule, float] = {(k, ()): start for k, start in enumerate(intercepts)}
            learner = Learner(conditions, rules, Search(self.longest, cut_discount), rng)
            learner.grow(2 * budget)
            learner.prune(budget)
            learner.vary()
            learner.prune(budget)
            return learner

        sharp = draft(1.0)
        if not any(map(is_cut, sharp.literals)):
            sharp.search = Search(self.longest, _WARY_CUT_DISCOUNT)
            return sharp
        wary = draft(_WARY_CUT_DISCOUNT)
        return sharp if sharp.cost < _CLEARLY_BETTER * wary.cost else wary

    def _first_knots(self, sample: Sample) -> list[Floats]:
        return [
            trimmed_knots(*distinct_cells(cells, sample.weights)[:2], self.n_terms)
            if names is None
            else np.empty(0)
            for cells, names in zip(sample.values, self.categories, strict=True)
        ]

    def _misfit(self, base: RuleBase) -> Floats:
        """For every row of the data, the probability that the rules give to the wrong classes."""
        misfit = np.empty(len(self.data))
        for rows in chunks(
            len(misfit), _MOST_CELLS // 16 // (len(self.categories) + self.n_classes)
        ):
            p = softmax(base.scores(np.ascontiguousarray(self.data.values[:, rows])), axis=1)
            misfit[rows] = 1 - p[np.arange(len(p)), self.data.labels[rows]]
        return misfit
