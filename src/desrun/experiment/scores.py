"""Scores of one fold. scikit-learn's give the same figures, after milliseconds of checks each."""

import numpy as np

from desrun.core.arrays import Array
from desrun.core.errors import InputError


def score(true: Array, predicted: Array, classes: Array) -> dict[str, float]:
    """Recall is averaged over the classes in `true`, and F1 over those in either array."""
    if predicted.shape != true.shape or not np.isin(predicted, classes).all():
        raise InputError("the method's predict must return one of the data's labels for each row")
    truths = np.searchsorted(classes, true)
    answers = np.searchsorted(classes, predicted)
    present, answered, right = (
        np.bincount(codes, minlength=len(classes))
        for codes in (truths, answers, truths[truths == answers])
    )
    either = present + answered
    return {
        "accuracy": float(right.sum() / len(true)),
        "balanced_accuracy": float(np.mean(right[present > 0] / present[present > 0])),
        "macro_f1": float(np.mean(2 * right[either > 0] / either[either > 0])),
    }
