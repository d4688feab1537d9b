"""Significance tests for comparing classifiers, over several datasets or on one."""

from desrun.report.statistics.one_dataset import (
    FoldScores,
    corrected_resampled_t,
    five_by_two_f,
    two_proportion_z,
)
from desrun.report.statistics.outcome import ALPHA, Outcome, holm_adjusted
from desrun.report.statistics.rank_tests import (
    Friedman,
    all_pairs,
    complete_part,
    critical_difference,
    friedman,
    holm,
    mean_ranks,
    ranks,
)
from desrun.report.statistics.signed_ranks import (
    Posterior,
    bayesian_signed_rank,
    wilcoxon,
    wilcoxon_holm,
    win_tie_loss,
)

__all__ = [
    "ALPHA",
    "FoldScores",
    "Friedman",
    "Outcome",
    "Posterior",
    "all_pairs",
    "bayesian_signed_rank",
    "complete_part",
    "corrected_resampled_t",
    "critical_difference",
    "five_by_two_f",
    "friedman",
    "holm",
    "holm_adjusted",
    "mean_ranks",
    "ranks",
    "two_proportion_z",
    "wilcoxon",
    "wilcoxon_holm",
    "win_tie_loss",
]
