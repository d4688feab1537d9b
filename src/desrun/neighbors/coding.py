"""Sparse tables in few dense columns, with the same distances.

Take a run of columns of which each row sets at most one, as in a one-hot encoded category. Two
numbers hold all of it: the value, and the *code* that says which column has it.
"""

import numpy as np
from scipy.sparse import csr_array

from desrun.core.arrays import Floats, Ints
from desrun.neighbors.exact import Formula
from desrun.neighbors.matrix import check_cells


def coded(
    reference: csr_array, queries: csr_array, formula: Formula
) -> tuple[Floats, Floats, Formula]:
    """The two sparse tables as dense ones, and the `formula` that measures those alike."""
    starts = _run_starts((reference, queries), formula.weights)
    widths = np.diff(starts, append=reference.shape[1])
    run_of_column, is_coded = np.repeat(np.arange(len(starts)), widths), widths > 1
    order = np.argsort(np.argsort(is_coded, kind="stable"))
    n_coded = int(is_coded.sum())

    def table(X: csr_array) -> Floats:
        check_cells(X.shape[0] * (len(starts) + n_coded), "the search for neighbours")
        rows, runs = np.repeat(np.arange(X.shape[0]), np.diff(X.indptr)), run_of_column[X.indices]
        cells = np.zeros((X.shape[0], len(starts) + n_coded))
        cells[rows, order[runs]] = X.data
        has_code = is_coded[runs]
        cells[rows[has_code], order[runs[has_code]] + n_coded] = 1 + X.indices[has_code]
        return cells

    n_plain, weights = len(starts) - n_coded, formula.weights[starts]
    return (
        table(reference),
        table(queries),
        formula._replace(order=order, n_plain=n_plain, weights=weights),
    )


def _run_starts(tables: tuple[csr_array, ...], weights: Floats) -> Ints:
    """The first column of each run, making each as long as it can be."""
    # For each column, the last earlier one with which it cannot share a run.
    clash = np.full(len(weights), -1)
    alone = np.append(False, weights[1:] != weights[:-1])
    for X in tables:
        earlier = np.append(-1, X.indices)
        earlier[X.indptr] = -1
        np.maximum.at(clash, X.indices, earlier[:-1])
        # The bounds of a tree's boxes hold only for coded values that are positive.
        negative = X.indices[X.data < 0]
        alone[negative] = alone[np.minimum(negative + 1, len(weights) - 1)] = True
    starts = [0]
    for column, (other, begins) in enumerate(zip(clash.tolist(), alone.tolist(), strict=True)):
        if column and (begins or other >= starts[-1]):
            starts.append(column)
    return np.array(starts)
