"""What every fuzzy rule classifier does once it has rules."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from sklearn.utils import Tags, check_consistent_length, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted

from desrun.core.arrays import Array, Floats, Ints
from desrun.core.contract import Classifier, Findings
from desrun.core.errors import InputError
from desrun.fuzzy import describe
from desrun.fuzzy.columns import Columns, as_table
from desrun.fuzzy.decision import combined_scores, shares, winners
from desrun.fuzzy.explain import explain
from desrun.fuzzy.rulebase import RuleBase


class RuleClassifier(Classifier):
    """A subclass's `fit` calls `_read_training`, learns rule bases, and hands them to `_keep`."""

    reads_raw_columns: ClassVar[bool] = True
    categorical: Sequence[str | int] | None
    n_jobs: int | None = 1

    def check_params(self) -> None:
        """Raise InputError for a bad parameter. Subclasses extend this."""
        if isinstance(self.categorical, str) or not isinstance(self.categorical, Iterable | None):
            raise InputError(
                f"categorical={self.categorical!r} must be a list of column names or positions"
            )

    def _read_training(self, X: Any, y: Any) -> tuple[Floats, Ints]:
        """Learn the columns and classes. Returns values (columns × rows) and class numbers."""
        self.check_params()
        table = as_table(X)
        if y is None:
            raise InputError("fit requires y to be passed, but the target y is None")
        y = column_or_1d(y, warn=True)
        check_consistent_length(table, y)
        if n_unlabelled := pd.isna(y).sum():
            raise InputError(f"y has no label (NaN) in {n_unlabelled} rows; leave those rows out")
        labels, classes = pd.factorize(y, sort=True)
        self.classes_ = np.asarray(classes, dtype=y.dtype)
        check_classification_targets(self.classes_.repeat(2))  # Twice: all-distinct labels warn.
        self.priors_ = np.bincount(labels) / len(labels)
        self.columns_ = Columns.learn(table, self.categorical)
        self.n_features_in_ = table.shape[1]
        return self.columns_.encode(table, type(self).__name__), labels

    def _keep(
        self,
        rule_bases: list[RuleBase],
        values: Floats,
        labels: Ints,
        *,
        committee: str | None = None,
        class_firing: Floats | None = None,
        sample_weight: Floats | None = None,
    ) -> None:
        """Store one rule base, or a "mean" or "vote" committee of several with one vocabulary.

        `class_firing` (all rules × classes) saves a pass over the rows if it is known already.
        """
        if class_firing is None:
            class_firing = np.vstack(
                [base.class_firing(values, labels, sample_weight) for base in rule_bases]
            )
        classes = np.concatenate([base.classes for base in rule_bases])
        total = len(labels) if sample_weight is None else sample_weight.sum()
        self.rule_bases_ = rule_bases
        self.committee_ = committee
        self.rule_support_ = class_firing.sum(axis=1) / total
        self.rule_confidence_ = shares(class_firing)[np.arange(len(classes)), classes]

    def _read(self, X: Any) -> Floats:
        check_is_fitted(self, "rule_bases_")
        return self.columns_.encode(as_table(X), type(self).__name__)

    def _probabilities(self, scores: Floats) -> Floats:
        return np.where(scores.any(axis=1, keepdims=True), shares(scores), self.priors_)

    def class_scores(self, X: Any) -> Floats:
        """Rows × classes: the scores that `explain` takes apart. The highest one wins."""
        values = self._read(X)
        return combined_scores(self.rule_bases_, self.committee_, self.priors_, values, self.n_jobs)

    def predict(self, X: Any) -> Array:
        """The class of highest score; among tied classes, the most frequent in training."""
        chosen = winners(self.class_scores(X), self.priors_)
        return self.classes_[chosen]

    def predict_proba(self, X: Any) -> Floats:
        """Rows × classes. A row's first maximum is always the class that `predict` gives."""
        scores = self.class_scores(X)
        probabilities, chosen = self._probabilities(scores), winners(scores, self.priors_)
        tied = np.flatnonzero(probabilities.argmax(axis=1) != chosen)
        probabilities[tied, chosen[tied]] = np.nextafter(probabilities[tied].max(axis=1), 2)
        return probabilities

    def explain(self, X: Any) -> pd.DataFrame:
        """For each row of X, the rules that fired and what each added to its class's score."""
        return explain(self, self._read(X))

    def findings(self) -> Findings:
        """The settings that `fit` chose, and the rules that it learned."""
        return Findings(super().findings().chosen, self.n_rules_, self.rules_)

    @property
    def feature_names_in_(self) -> Array:
        if not self.columns_.named:
            raise AttributeError("the model was fitted on columns that have no names")
        return np.array(self.columns_.names, dtype=object)

    @property
    def n_rules_(self) -> int:
        return sum(map(len, self.rule_bases_))

    @property
    def rules_(self) -> pd.DataFrame:
        """One row a rule: conditions, class, weight, support, confidence (and member)."""
        return describe.rule_table(self)

    @property
    def terms_(self) -> pd.DataFrame:
        """The numeric terms that the rules use, defined in the data's own units."""
        return describe.term_table(self)

    def rules_text(self) -> str:
        """The rules as sentences, how they decide, and what their terms mean."""
        check_is_fitted(self, "rule_bases_")
        return describe.as_text(self)

    def export_rules(self, path: str | Path) -> None:
        """Write the rules as .txt, .csv or .json, by the suffix of `path`."""
        check_is_fitted(self, "rule_bases_")
        describe.export(self, Path(path))

    def plot_terms(self, X: Any, column: str | int, ax: Any = None) -> Any:
        """Draw a numeric column's terms over its histogram in X. Returns the matplotlib axes."""
        from desrun.fuzzy.plot import plot_terms  # matplotlib is slow to load.

        return plot_terms(self, self._read(X), column, ax)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.categorical = True
        tags.input_tags.sparse = True
        tags.input_tags.allow_nan = True
        return tags
