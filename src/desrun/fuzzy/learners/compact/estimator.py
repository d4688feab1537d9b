"""The CompactFIS estimator."""

from collections.abc import Callable, Mapping, Sequence
from itertools import count
from math import isqrt
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import softmax
from sklearn.utils import check_consistent_length, check_random_state

from desrun.core.arrays import Floats, Ints
from desrun.core.errors import InputError, check_choice, check_number
from desrun.core.parallel import one_blas_thread
from desrun.core.splitting import stratified_parts
from desrun.core.values import category_text
from desrun.fuzzy.base import RuleClassifier
from desrun.fuzzy.learners.compact.sample import Sample, distinct_rows
from desrun.fuzzy.learners.compact.training import N_STEPS, Training

MOST_RULES = 2000
_AUTO_FACTORS = (0.25, 0.5, 1, 2)
_AUTO_FOLDS = 3


class CompactFIS(RuleClassifier):
    """A few readable fuzzy rules, chosen greedily under a logistic loss.

    A class's score is its intercept plus weight × firing over its rules, and the probabilities
    are the softmax of the scores. A row that fires no rule gets the class of highest intercept.

    Parameters
    ----------
    max_rules : int, "auto" or None
        The most rules to keep. None allows 20, or 6 a class, or the square root of the number of
        columns, whichever is most. "auto" picks from a quarter to twice that by inner 3-fold
        cross-validation, and `best_params_` holds its choice.
    max_conditions : int
        The most conditions in a rule.
    n_terms : 3 or 5
        Low, medium and high; 5 adds very low, very high, and below, near and above the middle.
    class_weight : "balanced", dict or None
        How much a row of each class counts, relative to the others.
    categorical : list of names or positions, or None
        Columns of numbers that stand for categories. Text and `category` columns always do.
    random_state : int, RandomState or None
        Seeds the sampling and blurring of rows.
    n_jobs : int or None
        Threads for prediction. Results do not depend on it.
    """

    def __init__(
        self,
        max_rules: int | str | None = None,
        *,
        max_conditions: int = 3,
        n_terms: int = 5,
        class_weight: Mapping[Any, float] | str | None = None,
        categorical: Sequence[str | int] | None = None,
        random_state: int | np.random.RandomState | None = 0,
        n_jobs: int | None = -1,
    ) -> None:
        self.max_rules = max_rules
        self.max_conditions = max_conditions
        self.n_terms = n_terms
        self.class_weight = class_weight
        self.categorical = categorical
        self.random_state = random_state
        self.n_jobs = n_jobs

    def check_params(self) -> None:
        super().check_params()
        check_number("max_rules", self.max_rules, 1, MOST_RULES, whole=True, also=("auto", None))
        check_number("max_conditions", self.max_conditions, 1, 10, whole=True)
        check_choice("n_terms", self.n_terms, (3, 5))
        if isinstance(self.class_weight, Mapping):
            for label, weight in self.class_weight.items():
                check_number(f"class_weight[{label!r}]", weight, 0, 1e100)
        else:
            check_choice("class_weight", self.class_weight, ("balanced", None))

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        progress: Callable[[int, int], None] | None = None,
        groups: Any = None,
    ) -> Self:
        """Only the ratios of the weights matter. Rows of one group share an inner fold.

        `progress(done, total)` is called after each step of the fit.
        """
        values, labels = self._read_training(X, y)
        counts = _row_counts(sample_weight, len(labels))
        data = Sample(values, labels, self._with_class_weights(counts, labels))
        rows, weights = distinct_rows(data)
        n_classes, seed = len(self.classes_), check_random_state(self.random_state).randint(2**31)
        training = Training(
            data, self.columns_.categories, n_classes, int(self.n_terms), self.max_conditions, seed
        )
        if groups is not None:
            check_consistent_length(labels, groups)
            groups = pd.factorize(np.asarray(groups), use_na_sentinel=False)[0][rows]
        n_units = len(rows) if groups is None else len(np.unique(groups))
        searches = self.max_rules == "auto" and n_units >= _AUTO_FOLDS
        total = (1 + searches * _AUTO_FOLDS * len(_AUTO_FACTORS)) * N_STEPS + 1
        done = count(1)

        def step() -> None:
            if progress:
                progress(next(done), total)

        budget = min(max(20, 6 * n_classes, isqrt(len(values))), MOST_RULES)
        # The products are too small to gain from threads, whose rounding would vary the rules.
        with one_blas_thread():
            if searches:
                budget = _best_budget(training, rows, weights, groups, budget, step)
            elif not isinstance(self.max_rules, str | None):
                budget = int(self.max_rules)
            base = training.learn(rows, weights, budget, step)
        self._keep([base], values, labels, sample_weight=counts)
        self.best_params_ = {"max_rules": budget} if self.max_rules == "auto" else {}
        step()
        return self

    def _with_class_weights(self, counts: Floats, labels: Ints) -> Floats:
        """The total stays the same, for it is the amount of evidence."""
        if self.class_weight is None:
            return counts
        if isinstance(self.class_weight, Mapping):
            # By text, since a configuration file's keys may be "1" where the labels are 1.
            names = [category_text(label) for label in self.classes_]
            given = {category_text(label): weight for label, weight in self.class_weight.items()}
            if not given.keys() >= set(names):  # Otherwise this fold merely lacks a class.
                for name in given:
                    check_choice("class_weight's class", name, names)
            factors = np.array([given.get(name, 1.0) for name in names])
        else:
            factors = 1 / np.maximum(np.bincount(labels, counts), 1e-100)
        weights: Floats = counts * factors[labels]
        if not weights.any():
            raise InputError("class_weight leaves every row with zero weight")
        weights *= counts.sum() / weights.sum()
        return weights


def _row_counts(sample_weight: Any, n_rows: int) -> Floats:
    if sample_weight is None:
        return np.ones(n_rows)
    counts = np.asarray(sample_weight, dtype=np.float64)
    if counts.shape != (n_rows,):
        raise InputError(f"sample_weight has shape {counts.shape}, but there are {n_rows} rows")
    if not (np.isfinite(counts).all() and counts.min() >= 0 and counts.any()):
        raise InputError("sample_weight must be finite and not negative, and not all zero")
    scaled: Floats = counts / counts.max()
    return scaled


def _best_budget(
    training: Training,
    rows: Ints,
    weights: Floats,
    groups: Ints | None,
    usual: int,
    step: Callable[[], None],
) -> int:
    """The smallest budget whose held-out Brier score is within 1% of the best."""
    labels = training.data.labels[rows]
    folds = stratified_parts(labels, _AUTO_FOLDS, np.random.default_rng(training.seed), groups)
    budgets = [min(round(usual * factor), MOST_RULES) for factor in _AUTO_FACTORS]
    errors = np.zeros(len(budgets))
    for fold in range(_AUTO_FOLDS):
        held = training.data.take(rows[folds == fold], weights[folds == fold])
        for position, budget in enumerate(budgets):
            base = training.learn(rows[folds != fold], weights[folds != fold], budget, step)
            misses = softmax(base.scores(held.values), axis=1)
            misses[np.arange(len(held)), held.labels] -= 1
            errors[position] += held.weights @ (misses**2).sum(axis=1)
    return budgets[int(np.argmax(errors <= 1.01 * errors.min()))]
