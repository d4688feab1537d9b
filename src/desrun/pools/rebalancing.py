"""Resampling rows whose categories are one-hot encoded."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from desrun.core.arrays import Floats, Ints
from desrun.core.resampling import Sampler, resample
from desrun.neighbors.matrix import Matrix, canonical, in_form_of
from desrun.pools.pool import PoolData, label_codes


def rebalanced(
    training: PoolData, rows: Ints, sampler: Sampler, seed: int | Sequence[int]
) -> tuple[Matrix, Ints]:
    """What `sampler` makes of some rows.

    SMOTE would give an invented row a part of each parent's category. It gets the nearer parent's
    whole category instead, which is a value that a row can have, and which the search needs to
    keep a table of many categories small.

    Parameters
    ----------
    training : PoolData
    rows : ndarray
        Positions in `training.X`.
    sampler : Sampler
    seed : int or sequence of int

    Returns
    -------
    X : ndarray or sparse array
    y : ndarray
        Positions in `training.classes`.
    """
    given, sources = training.X[rows], training.column_sources
    X, labels = resample(sampler, given, training.classes[training.y[rows]], seed)
    if sources.max() + 1 < len(sources):
        real = sparse.csr_array(given)
        heights = real.max(axis=0).toarray()
        is_one_hot = not (_one_category_each(real, sources, heights) != real).nnz
        if is_one_hot:
            X = in_form_of(given, _one_category_each(X, sources, heights))
    return canonical(X), label_codes(labels, training.classes)


def _one_category_each(X: Matrix, sources: Ints, heights: Floats) -> sparse.csr_array:
    cells = sparse.coo_array(X)
    is_indicator = (np.bincount(sources)[sources] > 1)[cells.col]
    rivals = np.flatnonzero(is_indicator)
    features = cells.row[rivals].astype(np.int64) * len(sources) + sources[cells.col[rivals]]
    largest_first = np.lexsort((-cells.data[rivals], features))
    kept = ~is_indicator
    kept[rivals[largest_first[np.unique(features[largest_first], return_index=True)[1]]]] = True
    values = np.where(is_indicator, heights[cells.col], cells.data)
    return sparse.csr_array((values[kept], (cells.row[kept], cells.col[kept])), X.shape)
