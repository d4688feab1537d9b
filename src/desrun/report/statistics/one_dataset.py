"""Tests between two methods on one dataset."""

from dataclasses import dataclass

import numpy as np
from scipy import stats

from desrun.core.arrays import Floats
from desrun.core.errors import InputError, check_number
from desrun.report.statistics.outcome import NO_DIFFERENCE, Outcome, denoised


@dataclass(frozen=True)
class FoldScores:
    """One method's score on each fold, with the checksums that show what it was tested on."""

    method: str
    scores: Floats
    data_checksum: str
    folds_checksum: str


def corrected_resampled_t(a: FoldScores, b: FoldScores, test_to_train: float) -> Outcome:
    """The paired t test, widened for overlapping training sets (Nadeau and Bengio, 2003).

    t = mean(d) / sqrt((1 / n + test_to_train) var(d)), where `test_to_train` is test rows over
    training rows: 1/9 for 10 folds.
    """
    differences = _paired_differences(a, b)
    n = len(differences)
    if n < 2:
        raise InputError("the t test needs two or more folds; on one, use two_proportion_z")
    error = np.sqrt((1 / n + test_to_train) * differences.var(ddof=1)) * bool(np.ptp(differences))
    t = _ratio(differences.mean(), error)
    return Outcome(t, float(2 * stats.t.sf(abs(t), n - 1)))


def five_by_two_f(a: FoldScores, b: FoldScores) -> Outcome:
    """The combined 5x2 F test (Alpaydin, 1999). Folds 2i and 2i + 1 are one repetition."""
    differences = _paired_differences(a, b)
    if len(differences) != 10:
        raise InputError(f"the 5x2 F test needs 10 folds, not {len(differences)}")
    variances = differences.reshape(5, 2).var(axis=1, ddof=1)
    f = _ratio((differences**2).sum(), 2 * variances.sum())
    return Outcome(f, float(stats.f.sf(f, 10, 5)))


def two_proportion_z(a: float, b: float, n: int) -> Outcome:
    """Compare two proportions of `n` test rows each, with pooled variance; z > 0 if a > b."""
    check_number("a", a, 0, 1)
    check_number("b", b, 0, 1)
    check_number("n", n, 1, whole=True)
    if a == b:
        return NO_DIFFERENCE
    pooled = (a + b) / 2
    z = float((a - b) / np.sqrt(2 * pooled * (1 - pooled) / n))
    return Outcome(z, float(2 * stats.norm.sf(abs(z))))


def _paired_differences(a: FoldScores, b: FoldScores) -> Floats:
    refusal = f"{a.method} and {b.method} cannot be paired"
    if a.data_checksum != b.data_checksum:
        raise InputError(f"{refusal}: they saw different data")
    if a.folds_checksum != b.folds_checksum or len(a.scores) != len(b.scores):
        raise InputError(f"{refusal}: they saw different folds; use one protocol and seed")
    differences = denoised(np.subtract(a.scores, b.scores))
    if np.isnan(differences).any():
        raise InputError(f"{refusal}: a fold has no score")
    return differences


def _ratio(effect: float, noise: float) -> float:
    """`effect / noise`, taking no effect as 0 and an effect without noise as infinite."""
    if effect == 0:
        return 0.0
    return float(effect / noise if noise else np.copysign(np.inf, effect))
