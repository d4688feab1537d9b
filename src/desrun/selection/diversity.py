"""How differently the members err (Kuncheva and Whitaker 2003), and how hard rows are."""

from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.utils import check_X_y

from desrun.core.arrays import Bools, Floats
from desrun.core.errors import InputError, check_choice, check_number
from desrun.neighbors import METRICS, Exclusion, Metric, search

# Of the numbers of rows on which both of a pair are right (a), only the first (b), only the
# second (c), and neither (d).
_MEASURES: dict[str, Callable[[Floats, Floats, Floats, Floats], Floats]] = {
    "double_fault": lambda a, b, c, d: d / (a + b + c + d),
    "disagreement": lambda a, b, c, d: (b + c) / (a + b + c + d),
    "agreement": lambda a, b, c, d: (a + d) / (a + b + c + d),
    "q_statistic": lambda a, b, c, d: (a * d - b * c) / (a * d + b * c),
    "correlation": lambda a, b, c, d: (
        (a * d - b * c) / np.sqrt((a + b) * (c + d) * (a + c) * (b + d))
    ),
    "error_ratio": lambda a, b, c, d: np.where(d > 0, (b + c) / d, np.inf),
}


def pairwise_diversity(correct: Any, measure: str = "double_fault") -> Floats:
    """(members, members), from (rows, members) flags such as `pool_.predict(X) == y[:, None]`.

    measure
        "double_fault", "disagreement" and "agreement" are the shares of rows on which both, one,
        and both or neither of a pair err. "q_statistic" and "correlation" run from -1 to 1, and
        are 0 where undefined. "error_ratio" is the rows on which one errs over those on which
        both do, and infinite if there are none.
    """
    check_choice("measure", measure, _MEASURES)
    flags = np.asarray(correct)
    if flags.dtype != bool or flags.ndim < 2 or not flags.size:
        raise InputError("correct must be True or False for each of some rows and members")
    right = flags.astype(np.float64)
    both = right.swapaxes(-1, -2) @ right  # Whole numbers, which BLAS cannot round.
    hits = right.sum(axis=-2)
    first, second = hits[..., None] - both, hits[..., None, :] - both
    with np.errstate(divide="ignore", invalid="ignore"):
        values = _MEASURES[measure](both, first, second, right.shape[-2] - both - first - second)
    return np.where(np.isnan(values), 0, values)


def pool_diversity(correct: Bools) -> dict[str, float]:
    """Disagreement and double fault, averaged over pairs of members, from (rows, members)."""
    n_members = correct.shape[1]
    if n_members < 2:
        return {}
    wrong = n_members - correct.sum(axis=1)
    pairs = n_members * (n_members - 1)
    return {
        "disagreement": float((2 * wrong * (n_members - wrong)).mean() / pairs),
        "double_fault": float((wrong * (wrong - 1)).mean() / pairs),
    }


def instance_hardness(
    X: Any, y: Any, k: int = 7, metric: str = "euclidean", n_jobs: int | None = -1
) -> Floats:
    """The share of each row's k nearest other rows that are of another class (Smith 2014)."""
    X, y = check_X_y(X, y, dtype=np.float64, ensure_min_samples=2)
    check_number("k", k, 1, len(X) - 1, whole=True)
    check_choice("metric", metric, METRICS)
    rows = np.arange(len(X))
    near = search(X, X, k, Metric.fit(metric, X), Exclusion(rows, rows[:, None]), n_jobs).rows
    hardness: Floats = (y[near] != y[:, None]).mean(axis=1)
    return hardness
