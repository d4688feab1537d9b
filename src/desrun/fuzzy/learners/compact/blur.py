"""Blurred copies of the training rows, among which a rule cannot be fitted to single rows."""

import numpy as np
from scipy.special import ndtr, ndtri

from desrun.core.arrays import Bools, Floats
from desrun.fuzzy.learners.compact.sample import Sample

_ORIGINALS_SHARE = 0.25
_MOST_DROPPED = 0.3


def copies_wanted(n_rows: int) -> int:
    """16 copies of 250 rows, 4 of 4,000, and none of more, which need no help."""
    return round(250 / n_rows**0.5) if n_rows <= 4000 else 0


def blurred(
    sample: Sample, n_copies: int, exact: set[int], is_categorical: Bools, rng: np.random.Generator
) -> Sample:
    """The rows and copies of them, with the same total weight. Columns in `exact` are untouched.

    A copy's numbers are moved a little, less the more rows there are. It also loses cells at the
    rate at which its columns lack them, so that rules learn to stand in for each other.
    """
    n_rows, copy_share = len(sample), (1 - _ORIGINALS_SHARE) / n_copies
    shares = np.repeat([_ORIGINALS_SHARE] + [copy_share] * n_copies, n_rows)
    sources = np.tile(np.arange(n_rows), n_copies + 1)
    result = sample.take(sources, sample.weights[sources] * shares)
    spread = 0.35 * min(1, 300 / sample.weights.sum()) ** 0.25
    for column, cells in enumerate(sample.values):
        if column in exact:
            continue
        copies, known = result.values[column, n_rows:].reshape(n_copies, -1), ~np.isnan(cells)
        if not is_categorical[column] and known.any():
            copies[:, known] = _jittered(cells[known], n_copies, spread, rng)
        if not known.all():
            copies[rng.random(copies.shape) < min(1 - known.mean(), _MOST_DROPPED)] = np.nan
    return result


def _jittered(cells: Floats, n_copies: int, spread: float, rng: np.random.Generator) -> Floats:
    """Add normal noise to the normal scores of the ranks, which keeps the column's distribution."""
    ordered, shape = np.sort(cells), (n_copies, len(cells))
    first, after = np.searchsorted(ordered, cells), np.searchsorted(ordered, cells, "right")
    scores = ndtri((first + (after - first) * rng.random(shape)) / len(cells))
    ranks = ndtr((scores + spread * rng.standard_normal(shape)) / np.hypot(1, spread)) * len(cells)
    moved: Floats = ordered.take(ranks.astype(np.int64), mode="clip")
    return moved
