"""Tests on the methods' mean ranks over several datasets (Demšar, JMLR 7, 2006)."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from desrun.core.arrays import Floats
from desrun.core.errors import InputError, check_choice
from desrun.report.statistics.outcome import (
    ALPHA,
    NO_DIFFERENCE,
    Outcome,
    denoised,
    holm_adjusted,
    normal_p,
)

PROCEDURES = ("nemenyi", "dunn_sidak", "bonferroni", "bonferroni_dunn")


class Friedman(NamedTuple):
    """The two forms of Friedman's test.

    Attributes
    ----------
    chi_square : Outcome
        Friedman's own.
    iman_davenport : Outcome
        Iman and Davenport's F, which is less conservative.
    """

    chi_square: Outcome
    iman_davenport: Outcome


def complete_part(scores: pd.DataFrame) -> pd.DataFrame:
    """A part of `scores` without gaps, chosen by where the gaps are and never by the scores.

    Datasets with gaps are dropped, unless one method lacks over a third of them and has a larger
    share of gaps than any dataset. Then that method is dropped.

    Parameters
    ----------
    scores : DataFrame
        A row for each dataset and a column for each method.

    Returns
    -------
    DataFrame
    """
    while (gaps := scores.isna()).any(axis=None):
        by_method, by_dataset = gaps.mean(axis=0), gaps.mean(axis=1)
        if by_method.max() > max(by_dataset.max(), 1 / 3) or by_method.max() == 1:
            scores = scores.drop(columns=[by_method.idxmax()])
        else:
            scores = scores.drop(index=[by_dataset.idxmax()])
    return scores


def ranks(scores: pd.DataFrame) -> pd.DataFrame:
    """Rank the methods on each dataset: 1 is the best, and ties share their average.

    Parameters
    ----------
    scores : DataFrame
        A row for each dataset and a column for each method. Higher is better.

    Returns
    -------
    DataFrame
    """
    for row, column in np.argwhere(scores.isna().to_numpy())[:1]:
        raise InputError(
            f"{scores.columns[column]} has no score on {scores.index[row]}, and ranks need every "
            "cell; leave out that method or that dataset, as complete_part() does"
        )
    return pd.DataFrame(-denoised(scores), scores.index, scores.columns).rank(axis=1)


def mean_ranks(scores: pd.DataFrame) -> pd.Series:
    """Each method's rank, averaged over the datasets.

    Parameters
    ----------
    scores : DataFrame
        A row for each dataset and a column for each method. Higher is better.

    Returns
    -------
    Series
    """
    return ranks(scores).mean()


def friedman(scores: pd.DataFrame, *, tie_correction: bool = True) -> Friedman:
    """Test whether any methods differ (Friedman, 1937; Iman and Davenport, 1980).

    If the datasets all rank the methods alike, Iman and Davenport's p is the exact chance of that
    agreement, given the ties.

    Parameters
    ----------
    scores : DataFrame
        A row for each dataset and a column for each method. Higher is better.
    tie_correction : bool, default=True
        Matlab and SciPy correct for tied ranks; KEEL does not.

    Returns
    -------
    Friedman

    Examples
    --------
    >>> scores = pd.DataFrame([[0.9, 0.8, 0.8]] * 3)
    >>> round(friedman(scores).iman_davenport.p, 3)
    0.111
    """
    n, k = scores.shape
    variance = _rank_variance(scores, tie_correction)
    spread = float(((mean_ranks(scores) - (k + 1) / 2) ** 2).sum())
    if spread == 0:
        return Friedman(NO_DIFFERENCE, NO_DIFFERENCE)
    chi_square = n * spread / variance
    unexplained = float(denoised(n * (k - 1) - chi_square))
    f = (n - 1) * chi_square / unexplained if unexplained > 0 else np.inf
    p = _chance_of_unanimity(ranks(scores).to_numpy())
    if p is None:
        p = float(special.fdtrc(k - 1, (k - 1) * (n - 1), f))
    return Friedman(Outcome(chi_square, float(special.chdtrc(k - 1, chi_square))), Outcome(f, p))


def holm(scores: pd.DataFrame, control: str | None = None, *, alpha: float = ALPHA) -> pd.DataFrame:
    """Test each method's mean rank against a control's, without tie correction (Holm, 1979).

    Parameters
    ----------
    scores : DataFrame
        A row for each dataset and a column for each method. Higher is better.
    control : str, optional
        By default, the best ranked.
    alpha : float, default=0.05
        The significance level.

    Returns
    -------
    DataFrame
        One row a method, smallest p first: z, p, threshold, adjusted_p and significant.
    """
    error = _rank_error(scores, tie_correction=False)
    means = mean_ranks(scores)
    control = means.idxmin() if control is None else control
    check_choice("control", control, means.index)
    z = (means.drop(control) - means[control]) / error
    table = pd.DataFrame({"z": z, "p": normal_p(z)}).sort_values("p", kind="stable")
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

    Parameters
    ----------
    scores : DataFrame
        A row for each dataset and a column for each method. Higher is better.
    procedure : {"nemenyi", "dunn_sidak", "bonferroni", "bonferroni_dunn"}, default="nemenyi"
        The first three cover all pairs; the last covers each method against one control.
    tie_correction : bool, default=False
        Use the observed variance of the ranks, which ties make smaller.
    alpha : float, default=0.05
        The significance level.

    Returns
    -------
    float
    """
    check_choice("procedure", procedure, PROCEDURES)
    error = _rank_error(scores, tie_correction)
    k = scores.shape[1]
    if procedure == "nemenyi":
        return float(error * _normal_range_quantile(1 - alpha, k) / np.sqrt(2))
    m = k - 1 if procedure == "bonferroni_dunn" else k * (k - 1) / 2
    level = 1 - (1 - alpha) ** (1 / m) if procedure == "dunn_sidak" else alpha / m
    return float(-error * special.ndtri(level / 2))


def all_pairs(
    scores: pd.DataFrame,
    procedure: str = "nemenyi",
    *,
    tie_correction: bool = False,
    alpha: float = ALPHA,
) -> pd.DataFrame:
    """Test the gap in mean rank of every pair of methods.

    Parameters
    ----------
    scores : DataFrame
        A row for each dataset and a column for each method. Higher is better.
    procedure : {"nemenyi", "dunn_sidak", "bonferroni"}, default="nemenyi"
    tie_correction : bool, default=False
        Use the observed variance of the ranks, which ties make smaller.
    alpha : float, default=0.05
        The significance level.

    Returns
    -------
    DataFrame
        One row a pair, best ranked first: better, worse, z and significant.
    """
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


def _chance_of_unanimity(rows: Floats) -> float | None:
    """How often shuffled rows of ranks would all be equal; None if these are not.

    F is then infinite, or nearly, although few datasets can agree by luck. A dataset on which all
    methods tie says nothing either way.
    """
    rows = rows[np.ptp(rows, axis=1) > 0]
    if (rows != rows[0]).any():
        return None
    tied = np.unique(rows[0], return_counts=True)[1]
    log_orders = special.gammaln(rows.shape[1] + 1) - special.gammaln(tied + 1).sum()
    return float(np.exp(-log_orders * (len(rows) - 1)))


def _normal_range_quantile(level: float, k: int) -> float:
    """The studentized range's quantile at infinite degrees of freedom, by bisection.

    scipy.stats has it, but takes as long to import as a small report takes to print.
    """
    z = np.linspace(-9, 9, 361)
    density, below = np.exp(-(z**2) / 2) / np.sqrt(2 * np.pi), special.ndtr(z)
    low, high = 0.0, 20.0
    while high - low > 1e-12:
        middle = (low + high) / 2
        within = k * np.trapezoid(density * (below - special.ndtr(z - middle)) ** (k - 1), z)
        low, high = (middle, high) if within < level else (low, middle)
    return low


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
