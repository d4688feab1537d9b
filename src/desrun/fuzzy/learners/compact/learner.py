"""A rule set in the making, and the moves that improve it."""

from collections.abc import Iterable
from math import log

import numpy as np

from desrun.core.arrays import Floats
from desrun.fuzzy.learners.compact.conditions import Conditions
from desrun.fuzzy.learners.compact.cuts import sharpen_cuts
from desrun.fuzzy.learners.compact.knots import can_move, tune_knots
from desrun.fuzzy.learners.compact.sample import Sample
from desrun.fuzzy.learners.compact.search import Residuals, Search
from desrun.fuzzy.learners.compact.terms import Premise, is_graded
from desrun.fuzzy.learners.compact.weights import Logistic
from desrun.fuzzy.rulebase import RuleBase, pad_premises
from desrun.fuzzy.vocabulary import Literal

Rule = tuple[int, Premise]


class Learner:
    """`rules` maps (class, premise) to a weight, in the order of `model`'s rows.

    A class's intercept is its rule with no conditions.
    """

    rules: dict[Rule, float]
    model: Logistic

    def __init__(
        self,
        conditions: Conditions,
        rules: dict[Rule, float],
        search: Search,
        rng: np.random.Generator,
    ) -> None:
        self.conditions, self.search, self.rng = conditions, search, rng
        self._set(rules)
        # The least that a rule must save of the log loss. A handful of rows cannot save much,
        # and many rows offer more chance patterns.
        n_rows = float(conditions.sample.weights.sum())
        self.rule_cost = max(min(1.0, n_rows / 50), log(n_rows / len(self.model.blocks) / 50))

    @property
    def n_rules(self) -> int:
        return int(self.model.is_rule.sum())

    @property
    def cost(self) -> float:
        return self.model.loss + self.rule_cost * self.n_rules

    @property
    def literals(self) -> list[Literal]:
        return list(dict.fromkeys(literal for _, premise in self.rules for literal in premise))

    def move_to(self, sample: Sample) -> None:
        """Carry on with other rows."""
        self.conditions = Conditions(sample, self.conditions.categories, self.conditions.knots)
        self._set(self.rules)
        self.fit_weights()

    def grow(self, limit: int) -> None:
        """Add the best new rules, round by round, until there are `limit` or none helps."""
        for _ in range(limit):
            if self.n_rules >= limit:
                return
            proposals = []
            for k in range(len(self.model.blocks)):
                taken = {premise for _, premise in self._rules_of(k)}
                found = self.search.new_premises(self.conditions, self._residuals(k), taken)
                proposals += [(gain, (k, premise)) for gain, premise in found]
            least = max(self.rule_cost, 0.3 * max((gain for gain, _ in proposals), default=0))
            before = self.model.loss
            self._add([rule for gain, rule in proposals if gain >= least])
            if before - self.model.loss < self.rule_cost / 4:
                return

    def vary(self) -> None:
        """Add each rule's best variant beside it, for pruning to choose between them."""
        variants = []
        for k in range(len(self.model.blocks)):
            residuals = self._residuals(k)
            for rule in self._rules_of(k):
                weight = self.rules[rule]
                premise = self.search.best_variant(self.conditions, residuals, rule[1], weight)
                variants.append((k, premise))
        self._add([rule for rule in variants if rule not in self.rules])

    def prune(self, budget: int) -> None:
        """Delete the weakest rules until within budget, and until each is worth its cost."""
        while self.n_rules:
            excess = self.n_rules - budget
            # The estimates hold only nearby, so refit often, and most often near the end.
            at_once = max(1, self.n_rules // 16, excess // 3)
            weights = self.model.pruned_weights(self.rule_cost, excess, at_once)
            if weights[self.model.is_rule].all():
                return
            self._reweigh(weights)
            self.fit_weights()

    def tune(self, origins: list[Floats]) -> None:
        """Move the knots of the columns in use, and each cut, to where they serve best."""
        columns = sorted({literal.column for literal in self.literals if is_graded(literal)})
        if knots := {j: self.conditions.knots[j] for j in columns if can_move(origins[j])}:
            base = self._as_rule_base(list(self.rules), self.literals)
            moved, weights = tune_knots(self.model, base.vocabulary, base.premises, knots, origins)
            new = self.conditions.move_knots(moved)
            rules = [(k, tuple(new.get(old, old) for old in premise)) for k, premise in self.rules]
            self._set(dict(zip(rules, weights, strict=True)))
        self._sharpen(self.rules)
        self.fit_weights()

    def fit_weights(self, most_steps: int = 4, tolerance: float = 0.005) -> None:
        self.model = self.model.fitted(most_steps, tolerance)
        self.rules = dict(zip(self.rules, self.model.weights.tolist(), strict=True))
        if not self.model.weights[self.model.is_rule].all():
            self._reweigh(self.model.weights)

    def rule_base(self) -> RuleBase:
        """The rules by class, those that add most first, with every column's terms for plots."""
        added = self.model.weights * (self.model.firing @ self.model.sample.weights)
        order, rules = np.lexsort((-added, self.model.classes)), list(self.rules)
        terms = [term for column in self.conditions.graded for term in column if not term.negated]
        literals = list(dict.fromkeys(terms + self.literals))
        return self._as_rule_base([rules[i] for i in order if self.model.is_rule[i]], literals)

    def _as_rule_base(self, rules: list[Rule], literals: list[Literal]) -> RuleBase:
        position = {literal: number for number, literal in enumerate(literals)}
        return RuleBase(
            self.conditions.vocabulary(literals),
            pad_premises([position[literal] for literal in premise] for _, premise in rules),
            np.array([k for k, _ in rules], dtype=np.int64),
            np.array([self.rules[rule] for rule in rules]),
            self.model.weights[~self.model.is_rule],
            link="softmax",
        )

    def _rules_of(self, k: int) -> list[Rule]:
        return list(self.rules)[self.model.blocks[k]][1:]

    def _residuals(self, k: int) -> Residuals:
        size = int(np.clip(6000 // len(self.model.blocks), 500, 2000))
        g, h = self.model.residuals(k)
        return Residuals.drawn(g, h, size, self.rng)

    def _add(self, rules: list[Rule]) -> None:
        if rules:
            self._set(self.rules | dict.fromkeys(rules, 0.0))
            self.fit_weights()
            self._sharpen(rules)

    def _sharpen(self, chosen: Iterable[Rule]) -> None:
        rules = dict(self.rules)
        for k, premise in dict.fromkeys(chosen):
            if (k, premise) in self.rules:
                weight, p = rules.pop((k, premise)), self.model.probabilities[k]
                moved = k, sharpen_cuts(self.conditions, premise, k, weight, p)
                rules[moved] = rules.get(moved, 0.0) + weight
        if rules.keys() != self.rules.keys():
            self._set(rules)

    def _reweigh(self, weights: Floats) -> None:
        """Take these weights, without the rules that they put at zero."""
        model, kept = self.model, ~self.model.is_rule | (weights > 0)
        weighted = zip(self.rules, weights.tolist(), kept, strict=True)
        self.rules = {rule: weight for rule, weight, keep in weighted if keep}
        self.model = Logistic(model.sample, model.firing[kept], model.classes[kept], weights[kept])

    def _set(self, rules: dict[Rule, float]) -> None:
        self.rules = dict(sorted(rules.items(), key=lambda item: (item[0][0], len(item[0][1]))))
        firing = np.array([self.conditions.firing(premise) for _, premise in self.rules])
        classes, weights = np.array([k for k, _ in self.rules]), np.array([*self.rules.values()])
        self.model = Logistic(self.conditions.sample, firing, classes, weights)
