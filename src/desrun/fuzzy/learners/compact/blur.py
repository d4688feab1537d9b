"""Blurred copies of the training rows, among which a rule cannot be fitted to single rows."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
from scipy.special import ndtr, ndtri

from desrun.fuzzy.learners.compact.sample import WeightedRows

_MOST_ROWS, _MOST_COPIES = 3000, 16
_MOST_UNEXPLAINED = 0.4
_SPREAD = 0.35


def copies_wanted(n_rows: int, unexplained: float) -> int:
    """How many copies to make of each row, if rules leave the share `unexplained` of the loss.

    Blur helps where few rows are well parted. Only the rows at the boundary then shape the rules,
    and blur brings more of them there. Where the classes overlap anyway, it only adds noise.
    """
    return min(_MOST_ROWS // n_rows, _MOST_COPIES) if unexplained < _MOST_UNEXPLAINED else 0


def blurred(sample: WeightedRows, n_copies: int, columns: Iterable[int]) -> WeightedRows:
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
