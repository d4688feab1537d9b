"""Tests over several datasets (Demšar, JMLR 7, 2006).

`scores` has a row for each dataset (or other block) and a column for each method. Higher is
better: negate costs such as rule counts.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

from desrun.core.errors import InputError, check_choice
from desrun.report.statistics.outcome import ALPHA, NO_DIFFERENCE, Outcome, denoised, holm_adjusted

PROCEDURES = ("nemenyi", "dunn_sidak", "bonferroni", "bonferroni_dunn")


class Friedman(NamedTuple):
    chi_square: Outcome
    iman_davenport: Outcome


def complete_part(scores: pd.DataFrame) -> pd.DataFrame:
    """A part of `scores` without gaps, chosen by where the gaps are and never by the scores.

    Datasets with gaps go, unless a method that lacks over a third of them is more to blame.
    """
    while (gaps := scores.isna()).any(axis=None):
        by_method, by_dataset = gaps.mean(axis=0), gaps.mean(axis=1)
        if by_method.max() > max(by_dataset.max(), 1 / 3) or by_method.max() == 1:
            scores = scores.drop(columns=[by_method.idxmax()])
        else:
            scores = scores.drop(index=[by_dataset.idxmax()])
    return scores


def ranks(scores: pd.DataFrame) -> pd.DataFrame:
    """Ranks within each row: 1 is the best, and ties share their average."""
    for row, column in np.argwhere(scores.isna().to_numpy())[:1]:
        raise InputError(
            f"{scores.columns[column]} has no score on {scores.index[row]}, and ranks need every "
            "cell; leave out that method or that dataset, as complete_part() does"
        )
    return pd.DataFrame(stats.rankdata(-denoised(scores), axis=1), scores.index, scores.columns)


def mean_ranks(scores: pd.DataFrame) -> pd.Series:
    return ranks(scores).mean()


def friedman(scores: pd.DataFrame, *, tie_correction: bool = True) -> Friedman:
    """Whether any methods differ. Matlab and SciPy correct for ties; KEEL does not."""
    n, k = scores.shape
    variance = _rank_variance(scores, tie_correction)
    spread = float(((mean_ranks(scores) - (k + 1) / 2) ** 2).sum())
    if spread == 0:
        return Friedman(NO_DIFFERENCE, NO_DIFFERENCE)
    chi_square = n * spread / variance
    unexplained = float(denoised(n * (k - 1) - chi_square))
    f = (n - 1) * chi_square / unexplained if unexplained > 0 else np.inf
    # When every dataset ranks alike F is infinite, which two datasets can do by luck. The
    # chance of that is known exactly, and no outcome has a smaller p-value.
    unanimous = float(np.prod(1 / np.arange(1, k + 1)) ** (n - 1))
    return Friedman(
        Outcome(chi_square, float(stats.chi2.sf(chi_square, k - 1))),
        Outcome(f, float(stats.f.sf(f, k - 1, (k - 1) * (n - 1))) if f < np.inf else unanimous),
    )


def holm(scores: pd.DataFrame, control: str | None = None, *, alpha: float = ALPHA) -> pd.DataFrame:
    """Each method against a control (by default the best ranked), without tie correction.

    One row a method, smallest p first: z, p, threshold, adjusted_p and significant.
    """
    error = _rank_error(scores, tie_correction=False)
    means = mean_ranks(scores)
    control = means.idxmin() if control is None else control
    check_choice("control", control, means.index)
    z = (means.drop(control) - means[control]) / error
    table = pd.DataFrame({"z": z, "p": 2 * stats.norm.sf(z.abs())}).sort_values("p", kind="stable")
    table["threshold"] = alpha / np.arange(len(table), 0, -1)
    table["adjusted_p"] = holm_adjusted(table["p"])
    table["significant"] = table["adjusted_p"] <= alpha
    return table


def critical_difference(
    scores: pd.DataFrame,
    procedure: str = "nemenyi",
    *,
    tie_correction: bool = False,
    alpha: float = ALPHA,
) -> float:
    """The gap in mean rank beyond which two methods differ.

    `nemenyi`, `dunn_sidak` and `bonferroni` cover all pairs; `bonferroni_dunn` covers each
    method against one control.
    """
    check_choice("procedure", procedure, PROCEDURES)
    error = _rank_error(scores, tie_correction)
    k = scores.shape[1]
    if procedure == "nemenyi":
        return float(error * stats.studentized_range.ppf(1 - alpha, k, np.inf) / np.sqrt(2))
    m = k - 1 if procedure == "bonferroni_dunn" else k * (k - 1) / 2
    level = 1 - (1 - alpha) ** (1 / m) if procedure == "dunn_sidak" else alpha / m
    return float(error * stats.norm.isf(level / 2))


def all_pairs(
    scores: pd.DataFrame,
    procedure: str = "nemenyi",
    *,
    tie_correction: bool = False,
    alpha: float = ALPHA,
) -> pd.DataFrame:
    """One row a pair of methods, best ranked first: better, worse, z and significant."""
    check_choice("procedure", procedure, PROCEDURES[:3])
    needed = critical_difference(scores, procedure, tie_correction=tie_correction, alpha=alpha)
    means = mean_ranks(scores).sort_values(kind="stable")
    better, worse = np.triu_indices(len(means), 1)
    gaps = means.to_numpy()[worse] - means.to_numpy()[better]
    error = _rank_error(scores, tie_correction)
    return pd.DataFrame(
        {
            "better": means.index[better],
            "worse": means.index[worse],
            "z": gaps / error if error else 0.0,
            "significant": gaps > needed,
        }
    )


def wilcoxon(scores: pd.DataFrame, a: str, b: str) -> Outcome:
    """The signed-rank test on the datasets that both methods have. Ties are dropped."""
    differences = denoised((scores[a] - scores[b]).dropna())
    if len(differences) < 2:
        raise InputError(f"Wilcoxon's test needs two or more datasets with both {a} and {b}")
    differences = differences[differences != 0]
    if not len(differences):
        return NO_DIFFERENCE
    result = stats.wilcoxon(differences)
    return Outcome(float(result.statistic), float(result.pvalue))


def win_tie_loss(scores: pd.DataFrame, a: str, b: str) -> tuple[int, int, int]:
    """On how many of their common datasets `a` is above, level with and below `b`."""
    differences = denoised((scores[a] - scores[b]).dropna())
    return int(sum(differences > 0)), int(sum(differences == 0)), int(sum(differences < 0))


def _rank_variance(scores: pd.DataFrame, tie_correction: bool) -> float:
    n, k = scores.shape
    if k < 2:
        raise InputError("a rank test needs two or more methods")
    if n < 2:
        raise InputError(
            "a rank test needs two or more datasets; on one, use corrected_resampled_t, "
            "five_by_two_f or two_proportion_z"
        )
    # The observed variance of the ranks equals the textbook correction by tie-group sizes.
    return float(ranks(scores).var(axis=1).mean()) if tie_correction else k * (k + 1) / 12


def _rank_error(scores: pd.DataFrame, tie_correction: bool) -> float:
    """The standard error of the difference between two mean ranks."""
    return float(np.sqrt(2 * _rank_variance(scores, tie_correction) / len(scores)))
