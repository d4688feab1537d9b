"""What the runner may ask of an estimator, and how it finds one inside a wrapper.

Any scikit-learn classifier can be run. One that subclasses `Classifier` also declares what it
needs and reports what it found, and that holds inside a Pipeline, a search or a calibrator too.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, ClassVar

import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin

Progress = Callable[[int, int], None]
"""Is called with the steps done and the steps in all."""


@dataclass(frozen=True)
class Evaluation:
    """What `Classifier.evaluate` measured on test rows. It never feeds back into the estimator.

    Attributes
    ----------
    measures : dict
        They become columns of folds.csv.
    grid : DataFrame or None
        One row for each setting that the one fit can answer for: the setting's columns, then
        `accuracy` (a fraction) and any other measures.
    """

    measures: dict[str, float] = field(default_factory=dict)
    grid: pd.DataFrame | None = None


@dataclass(frozen=True)
class Findings:
    """What a fitted estimator has to say about itself.

    Attributes
    ----------
    chosen : dict
        The settings that it tuned. They become columns of folds.csv.
    n_rules : float or None
    rules : DataFrame or None
        One row a rule, for rules.csv.
    """

    chosen: dict[str, Any] = field(default_factory=dict)
    n_rules: float | None = None
    rules: pd.DataFrame | None = None


class Classifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """The base of desrun's estimators.

    A subclass promises that its one `random_state` seeds all of its parts, that `n_jobs` never
    changes a result, and that `predict` gives the first most probable class.

    Its `fit` gets those of these keywords that it names: `groups`, `sample_weight`,
    `selection_rows`, `column_sources` and `progress`. If it has a parameter `scoring`, the run's
    `scoring` sets it.

    Attributes
    ----------
    reads_raw_columns : bool
        It takes a DataFrame with categories and gaps, unscaled. Otherwise it gets numbers.
    """

    reads_raw_columns: ClassVar[bool] = False

    def check_params(self) -> None:
        """Raise InputError for a bad parameter. It is called before any data is read."""

    def findings(self) -> Findings:
        """The settings that `fit` chose, and the rules that it learned."""
        return Findings(getattr(self, "best_params_", {}))

    def evaluate(self, X: Any, y: Any) -> Evaluation:
        """Measure whatever the predictions alone do not show, on labelled test rows."""
        return Evaluation()
