"""Rows of numbers, dense or sparse. Tables of many categories are sparse, to fit in memory."""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
from scipy import sparse

from desrun.core.arrays import Floats, Ints
from desrun.core.errors import InputError

Matrix: TypeAlias = Floats | sparse.csr_array

_MOST_DENSE_CELLS = 600_000_000


def canonical(X: Matrix) -> Matrix:
    """`X` in the one form that the kernels read: float64, and if sparse, sorted with no zeros."""
    if not sparse.issparse(X):
        return np.require(X, np.float64, ["C_CONTIGUOUS", "WRITEABLE"])
    if isinstance(X, sparse.csr_array) and _is_canonical(X):
        return X
    rows = sparse.csr_array(X, dtype=np.float64, copy=True)
    rows.sum_duplicates()
    rows.eliminate_zeros()
    rows.indices, rows.indptr = sparse.safely_cast_index_arrays(rows)
    return rows


def _is_canonical(X: sparse.csr_array) -> bool:
    has_types = X.dtype == np.float64 and X.indices.dtype == np.int32
    return bool(has_types and X.has_canonical_format and X.data.all())


def dense(X: Matrix, reader: str) -> Floats:
    """`X` as an ordinary array, for a `reader` that takes no other. A huge one is refused."""
    if isinstance(X, np.ndarray):
        return X
    check_cells(X.shape[0] * X.shape[1], reader)
    return np.asarray(X.toarray())


def in_form_of(model: Matrix, X: Matrix) -> Matrix:
    """`X`, made sparse if `model` is and dense if it is not."""
    if sparse.issparse(model) and not sparse.issparse(X):
        return canonical(sparse.csr_array(X))
    return X if sparse.issparse(model) else dense(X, "a model that was fitted on a dense table")


def check_cells(cells: int, reader: str) -> None:
    """Refuse to write out a sparse table that would not fit in memory."""
    if cells > _MOST_DENSE_CELLS:
        raise InputError(
            f"{reader} needs {cells:,} cells of the one-hot encoded table, over the limit of "
            f"{_MOST_DENSE_CELLS:,}; leave out the columns with the most categories"
        )


def take_columns(X: Matrix, columns: Ints) -> Matrix:
    """Those columns of `X`, in that order. It is `X` itself if they are all of them."""
    if len(columns) == X.shape[1] and (columns == np.arange(len(columns))).all():
        return X
    return X.take(columns, axis=1) if isinstance(X, np.ndarray) else canonical(X[:, columns])


def shifted(X: sparse.csr_array, centre: Floats) -> sparse.csr_array:
    """`X - centre`, for a `centre` that is mostly zeros."""
    return canonical(X - sparse.csr_array(centre[None])[np.zeros(X.shape[0], np.intp)])


def stack_rows(parts: Sequence[Matrix]) -> Matrix:
    """The rows of `parts`, one after another."""
    return canonical(sparse.vstack(parts)) if sparse.issparse(parts[0]) else np.vstack(parts)


def matrix_bytes(X: Matrix) -> int:
    """The memory that `X` takes."""
    return int(X.nbytes if isinstance(X, np.ndarray) else 12 * X.nnz + X.indptr.nbytes)
