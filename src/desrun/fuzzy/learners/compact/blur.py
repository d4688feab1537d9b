"""Blurred copies of the training rows, among which a rule cannot be fitted to single rows."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri

from desrun.fuzzy.learners.compact.sample import WeightedRows
from desrun.fuzzy.learners.compact.weights import RuleWeights

_MOST_REAL_ROWS = 4000
_WANTED_ROWS, _FEWEST_COPIES, _MOST_COPIES = 3000, 2, 16
_MOST_QUERIES = 1000
MOST_UNEXPLAINED = 0.4
_SPREAD = 0.35


def copies_wanted(model: RuleWeights, unexplained: float, columns: Sequence[int]) -> int:
    """How many copies to make of each row, if `model` leaves the share `unexplained` of the loss.

    Blur helps where few rows are well parted, by the rules or by the numbers in `columns`. Only
    the rows at the boundary then shape the rules, and blur brings more of them there. Where the
    classes overlap anyway, it only adds noise.
    """
    if len(model.sample) > _MOST_REAL_ROWS:
        return 0
    if unexplained >= MOST_UNEXPLAINED and not _neighbours_do_better(model, columns):
        return 0
    return int(np.clip(_WANTED_ROWS // len(model.sample), _FEWEST_COPIES, _MOST_COPIES))


def _neighbours_do_better(model: RuleWeights, columns: Sequence[int]) -> bool:
    """Whether a row's nearest neighbour clearly beats the rules: then columns act in combination.

    If the rules knew all that there is to know, the neighbour would be wrong about as often as
    a class drawn from their probabilities.
    """
    sample, asked = model.sample, np.arange(min(len(model.sample), _MOST_QUERIES))
    if not columns:
        return False
    ranks = pd.DataFrame(sample.values[columns].T).rank(pct=True).fillna(0.5).to_numpy(np.float32)
    nearness = 2 * ranks[asked] @ ranks.T - np.square(ranks).sum(axis=1)
    np.fill_diagonal(nearness, -np.inf)
    labels, weights = sample.labels[asked], sample.weights[asked]
    is_wrong = sample.labels[nearness.argmax(axis=1)] != labels
    savings = weights * (1 - model.probabilities[labels, asked] - is_wrong)
    return bool(savings.sum() > 2 * np.sqrt(savings @ savings))


def blurred(sample: WeightedRows, n_copies: int, columns: Sequence[int]) -> WeightedRows:
    """Copies of the rows, of the same total weight, whose numbers in `columns` are moved a little.

    Normal noise is added to the normal scores of the ranks, which keeps a column's distribution.
    The copies of a cell take evenly spaced quantiles of that noise. Their order is scrambled, and
    always in the same way, since a seed would only give the user a choice among equal models.
    """
    n_rows, scrambler = len(sample), np.random.default_rng(0)
    sources = np.tile(np.arange(n_rows), n_copies)
    result = sample.take(sources, sample.weights[sources] / n_copies)
    spread = _SPREAD * min(1, 300 / sample.weights.sum()) ** 0.25
    noise = spread * ndtri((np.arange(n_copies) + 0.5) / n_copies)
    for column in columns:
        cells = sample.values[column]
        order = np.argsort(cells, kind="stable")[: np.count_nonzero(~np.isnan(cells))]
        if np.count_nonzero(np.diff(cells[order])) < 2:  # A flag has no nearby values.
            continue
        scores = ndtri((np.arange(len(order)) + 0.5) / len(order))
        ranks = ndtr((scores + noise[:, None]) / np.hypot(1, spread)) * len(order)
        moved = cells[order].take(ranks.astype(np.int64), mode="clip")
        copies = result.values[column].reshape(n_copies, n_rows)
        copies[:, order] = scrambler.permuted(moved, axis=0)
    return replace(result, is_blurred=True)
