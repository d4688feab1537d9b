"""What every fuzzy rule classifier does once it has rules."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from desrun.core.arrays import Array, Floats, Ints
from desrun.core.columns import Columns, as_table, encode_labels
from desrun.core.contract import Classifier, Findings
from desrun.core.errors import InputError
from desrun.fuzzy import describe
from desrun.fuzzy.decision import shares, winners
from desrun.fuzzy.explain import explain
from desrun.fuzzy.model import RuleModel
from desrun.fuzzy.profile import ColumnProfiles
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
        self.classes_, labels = encode_labels(y, len(table))
        self.label_ = y.name if isinstance(y, pd.Series) and isinstance(y.name, str) else None
        self.priors_ = np.bincount(labels) / len(labels)
        self.columns_ = Columns.learn(table, self.categorical)
        self.n_features_in_ = table.shape[1]
        return self.columns_.encode(table, type(self).__name__), labels

    def _keep(
        self,
        rule_bases: Sequence[RuleBase],
        values: Floats,
        labels: Ints,
        *,
        committee: str | None = None,
        abstain: bool = False,
        unseen_is_missing: bool = False,
        class_firing: Floats | None = None,
        sample_weight: Floats | None = None,
    ) -> None:
        """Make `rule_model_` of one rule base, or of a committee of several.

        `RuleModel` describes `committee`, `abstain` and `unseen_is_missing`. `class_firing`
        (all rules × classes) saves a pass over the rows if it is known already.
        """
        if class_firing is None:
            class_firing = np.vstack(
                [base.class_firing(values, labels, sample_weight) for base in rule_bases]
            )
        classes = np.concatenate([base.classes for base in rule_bases])
        total = len(labels) if sample_weight is None else sample_weight.sum()
        model = RuleModel(
            method=type(self).__name__,
            columns=self.columns_,
            classes=self.classes_,
            priors=self.priors_,
            members=tuple(rule_bases),
            support=class_firing.sum(axis=1) / total,
            confidence=shares(class_firing)[np.arange(len(classes)), classes],
            committee=committee,
            abstain=abstain,
            unseen_is_missing=unseen_is_missing,
            label=self.label_,
        )
        self.rule_model_ = replace(model, profiles=ColumnProfiles.of(values, model.used_columns))

    def _restore(self, model: RuleModel) -> None:
        """Become the fitted estimator whose `rule_model_` is `model`."""
        self.rule_model_ = model
        self.columns_, self.n_features_in_ = model.columns, len(model.columns.names)
        self.classes_, self.priors_, self.label_ = model.classes, model.priors, model.label

    @property
    def _model(self) -> RuleModel:
        check_is_fitted(self, "rule_model_")
        return self.rule_model_

    def _read(self, X: Any) -> Floats:
        """Every column of X as numbers (columns × rows), whether or not the rules use it."""
        return self._model.columns.encode(as_table(X), type(self).__name__)

    def class_scores(self, X: Any) -> Floats:
        """Rows × classes: the scores that `explain` takes apart. The highest one wins."""
        return self._model.scores(self._model.encode(X), self.n_jobs)

    def predict(self, X: Any) -> Array:
        """The class of highest score; among tied classes, the most frequent in training."""
        chosen = winners(self.class_scores(X), self.priors_)
        return self.classes_[chosen]

    def predict_proba(self, X: Any) -> Floats:
        """Rows × classes. A row's first maximum is always the class that `predict` gives."""
        return self._model.probabilities(self.class_scores(X))

    def explain(self, X: Any) -> pd.DataFrame:
        """For each row of X, the rules that fired and what each added to its class's score."""
        return explain(self._model, self._model.encode(X))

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
        return self._model.n_rules

    @property
    def rules_(self) -> pd.DataFrame:
        """One row a rule: conditions, class, weight, support, confidence (and member)."""
        return describe.rule_table(self._model)

    @property
    def terms_(self) -> pd.DataFrame:
        """The numeric terms that the rules use, defined in the data's own units."""
        return describe.term_table(self._model)

    def rules_text(self) -> str:
        """The rules as sentences, how they decide, and what their terms mean."""
        return describe.as_text(self._model)

    def export_rules(self, path: str | Path) -> None:
        """Write the rules as .txt, .csv or .json, by the suffix of `path`."""
        describe.export(self._model, Path(path))

    def plot_terms(self, X: Any, column: str | int, ax: Any = None) -> Any:
        """Draw a numeric column's terms over its histogram in X. Returns the matplotlib axes."""
        from desrun.fuzzy.plot import plot_terms  # matplotlib is slow to load.

        return plot_terms(self._model, self._read(X), column, ax)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.categorical = True
        tags.input_tags.sparse = True
        tags.input_tags.allow_nan = True
        return tags
