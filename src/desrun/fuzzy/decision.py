"""From class scores to a decision, for one rule base or a committee of them."""

from collections.abc import Sequence

import numpy as np

from desrun.core.arrays import Floats, Ints
from desrun.fuzzy.rulebase import RuleBase


def winners(scores: Floats, priors: Floats) -> Ints:
    """Each row's highest class; among tied classes, the most frequent in training."""
    by_frequency = np.argsort(-priors, kind="stable")
    chosen: Ints = by_frequency[scores[:, by_frequency].argmax(axis=1)]
    return chosen


def shares(scores: Floats) -> Floats:
    """Scores scaled to sum to 1 in each row. A row of zeros stays so."""
    totals = scores.sum(axis=1, keepdims=True)
    scaled: Floats = scores / np.where(totals > 0, totals, 1)
    return scaled


def member_say(scores: Floats, committee: str | None, priors: Floats) -> Floats:
    """What a rule base with these scores puts forward: them, their shares ("mean") or a "vote"."""
    if committee == "vote":
        return np.equal.outer(winners(scores, priors), np.arange(len(priors))).astype(np.float64)
    return shares(scores) if committee == "mean" else scores


def combined_scores(
    members: Sequence[RuleBase],
    committee: str | None,
    priors: Floats,
    values: Floats,
    n_jobs: int | None = 1,
) -> Floats:
    """Rows × classes: the mean of what the members put forward."""
    total = np.zeros((values.shape[1], len(priors)))
    for member in members:
        total += member_say(member.scores(values, n_jobs), committee, priors)
    return total / len(members)
