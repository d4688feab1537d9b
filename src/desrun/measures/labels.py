"""Measures of predicted labels, by scikit-learn's definitions.

They read class counts, not rows, so that tuning can score a grid of 900 settings in one call.
"""

import numpy as np

from desrun.core.arrays import Array, Floats
from desrun.measures.answers import Counts


def recalls(counts: Counts) -> Floats:
    """One for each class; NaN for a class without rows."""
    return _ratio(counts.right, counts.present, np.nan)


def precisions(counts: Counts) -> Floats:
    """0 for a class that has rows and is never answered; NaN if it has no rows either."""
    return _ratio(counts.right, counts.answered, np.where(counts.present > 0, 0.0, np.nan))


def f1_scores(counts: Counts) -> Floats:
    """One for each class; NaN for a class that has no rows and is never answered."""
    return _ratio(2 * counts.right, counts.present + counts.answered, np.nan)


def class_mean(scores: Floats) -> Floats:
    """The mean over the classes that have a score."""
    known = ~np.isnan(scores)
    return _ratio(np.where(known, scores, 0).sum(axis=-1), known.sum(axis=-1), np.nan)


def accuracy(counts: Counts) -> Floats:
    """The share of rows that are answered rightly."""
    return _ratio(counts.right.sum(axis=-1), counts.present.sum(axis=-1), np.nan)


def balanced_accuracy(counts: Counts) -> Floats:
    """The mean of the classes' recalls."""
    return class_mean(recalls(counts))


def macro_f1(counts: Counts) -> Floats:
    """The mean of the classes' F1 scores."""
    return class_mean(f1_scores(counts))


def g_mean(counts: Counts) -> Floats:
    """The geometric mean of the classes' recalls."""
    with np.errstate(divide="ignore"):
        return np.asarray(np.exp(class_mean(np.log(recalls(counts)))))


def mcc(counts: Counts) -> Floats:
    """Matthews' correlation; 0 if the labels or the answers are all of one class."""
    present, answered, right = _shares(counts)
    spreads = (1 - (present**2).sum(axis=-1)) * (1 - (answered**2).sum(axis=-1))
    above_chance = right.sum(axis=-1) - (present * answered).sum(axis=-1)
    return _ratio(above_chance, np.sqrt(np.maximum(spreads, 0)), 0.0)


def kappa(counts: Counts) -> Floats:
    """Cohen's kappa."""
    present, answered, right = _shares(counts)
    chance = (present * answered).sum(axis=-1)
    return _ratio(right.sum(axis=-1) - chance, 1 - chance, np.nan)


def _shares(counts: Counts) -> Counts:
    total = counts.present.sum(axis=-1, keepdims=True)
    return Counts(*(part / total for part in counts))


def _ratio(top: Array, bottom: Array, undefined: float | Floats) -> Floats:
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(bottom > 0, np.divide(top, bottom), undefined)
