"""A user's own scorer, applied to answers that are already made."""

import inspect
import pkgutil
from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.metrics import get_scorer, get_scorer_names, make_scorer
from sklearn.metrics._scorer import _BaseScorer  # What make_scorer returns has no public name.

from desrun.core.arrays import Array, Floats
from desrun.core.errors import InputError
from desrun.measures.answers import Answers


class OwnScorer:
    """A scorer of scikit-learn's, or a function of true and predicted labels. Higher is better."""

    def __init__(self, scoring: str | Callable[..., float]) -> None:
        found = _named(scoring) if isinstance(scoring, str) else scoring
        self._scorer = found if isinstance(found, _BaseScorer) else make_scorer(found)
        self.needs_probabilities = "predict_proba" in self._scorer._response_method
        parameters = inspect.signature(self._scorer._score_func).parameters
        self._takes_weights = not {"sample_weight", "kwargs"}.isdisjoint(parameters)
        if isinstance(scoring, str):
            self.name = scoring.rpartition(".")[2]
        else:
            self.name = getattr(self._scorer._score_func, "__name__", "score").strip("<>")

    def __call__(self, answers: Answers) -> float:
        is_weighted = answers.weights is not None and np.ptp(answers.weights) > 0
        if is_weighted and not self._takes_weights:
            raise InputError(
                f"the rows have weights, so scoring={self.name} must take sample_weight"
            )
        weights = {"sample_weight": answers.weights} if is_weighted else {}
        return float(
            self._scorer(_Replay(answers), None, answers.classes[answers.truth], **weights)
        )


def is_scorer_name(name: str) -> bool:
    return "." in name or name in get_scorer_names()


def _named(name: str) -> Any:
    if name in get_scorer_names():
        return get_scorer(name)
    try:
        found = pkgutil.resolve_name(name)
    except (ImportError, AttributeError, ValueError) as error:
        raise InputError(f"scoring={name} cannot be imported: {error}") from error
    if not callable(found):
        raise InputError(f"scoring={name} must name a function of the true and predicted labels")
    return found


class _Replay(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Stands in for the classifier that gave `answers`."""

    def __init__(self, answers: Answers) -> None:
        self.answers = answers
        self.classes_ = answers.classes

    def predict(self, X: None) -> Array:
        return np.asarray(self.classes_[self.answers.predicted])

    def predict_proba(self, X: None) -> Floats:
        return np.asarray(self.answers.probabilities, dtype=np.float64)
