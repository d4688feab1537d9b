"""Measures of class probabilities, by scikit-learn's definitions.

Its own functions check their input and sort it anew for every class and measure, which would take
longer than a fold of the default method does.
"""

import numpy as np

from desrun.core.arrays import Array, Bools, Floats, Ints

_LEAST_PROBABILITY = np.finfo(np.float64).eps


def log_loss(truth: Ints, probabilities: Floats, weights: Floats | None) -> float:
    of_truth = probabilities[np.arange(len(truth)), truth].astype(np.float64)
    clipped = np.clip(of_truth, _LEAST_PROBABILITY, 1 - _LEAST_PROBABILITY)
    return float(np.average(-np.log(clipped), weights=weights))


def brier(truth: Ints, probabilities: Floats, weights: Floats | None) -> float:
    """The squared error summed over the classes, and halved if there are two."""
    errors = probabilities.astype(np.float64)
    errors[np.arange(len(truth)), truth] -= 1
    total = float(np.average((errors**2).sum(axis=1), weights=weights))
    return total / 2 if probabilities.shape[1] == 2 else total


def ranking_scores(
    truth: Ints, probabilities: Floats, weights: Floats | None
) -> tuple[Floats, Floats]:
    """Each class's ROC AUC and average precision against the rest; NaN where undefined."""
    weights = np.ones(len(truth)) if weights is None else weights
    areas, precisions = np.full((2, probabilities.shape[1]), np.nan)
    for label in np.flatnonzero(np.bincount(truth, weights)):
        own, others = _weights_by_score(probabilities[:, label], truth == label, weights)
        hits, misses = own.cumsum(), others.cumsum()
        found = own / hits[-1]
        precisions[label] = (found * hits / np.maximum(hits + misses, 1e-300)).sum()
        if misses[-1] > 0:
            # A row of another class that ties with one of this class counts as half below it.
            areas[label] = (found * (misses[-1] - misses + others / 2)).sum() / misses[-1]
    return areas, precisions


def threshold_counts(scores: Floats, wanted: Bools, weights: Floats) -> tuple[Floats, Floats]:
    """The weight of the wanted and of the other rows at or above each score, highest first."""
    own, others = _weights_by_score(scores, wanted, weights)
    return own.cumsum(), others.cumsum()


def _weights_by_score(scores: Floats, wanted: Bools, weights: Floats) -> tuple[Array, Array]:
    places = np.unique(-scores, return_inverse=True)[1]
    return np.bincount(places, weights * wanted), np.bincount(places, weights * ~wanted)
