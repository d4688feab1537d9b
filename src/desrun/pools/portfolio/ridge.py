"""Kernel ridge regression on one-hot labels, with exact leave-one-group-out answers."""

from collections.abc import Callable

import numpy as np
from scipy.linalg import lapack

from desrun.core.arrays import Floats, Ints

KERNEL_SHAPES = ("gaussian", "laplace")


def squared_distances(
    points: Floats, others: Floats, product: Callable[[Floats, Floats], Floats] = np.matmul
) -> Floats:
    """(points, others) in float32. They are found in float64, so that equal rows are 0 apart."""
    ones = np.ones(max(len(points), len(others)))
    left, right = points.astype(np.float64), others.astype(np.float64)
    left = np.column_stack([-2 * left, np.square(left).sum(axis=1), ones[: len(left)]])
    right = np.column_stack([right, ones[: len(right)], np.square(right).sum(axis=1)])
    distances = product(left, right.T).astype(np.float32)
    return np.abs(distances, out=distances)


def kernel_values(squared: Floats, shape: str, width: float) -> Floats:
    """The kernel of some squared distances. The 1 that it adds plays the part of an intercept."""
    if shape == "gaussian":
        values = squared * (-1 / width**2)
    else:
        values = np.sqrt(squared)
        values *= -1 / width
    # Products of tiny values would be subnormal numbers, on which processors are very slow.
    np.exp(np.maximum(values, -30, out=values), out=values)
    values += 1
    return values


def solve_ridge(
    kernel: Floats, penalties: Floats, targets: Floats, groups: Ints
) -> tuple[Floats, Floats]:
    """The coefficients, and each row's prediction by the model that lacks the row's group.

    With A the inverse of the penalised kernel, the errors of group g when it is left out are
    ``inv(A[g, g]) @ coefficients[g]``, so one factorisation serves every group.

    Parameters
    ----------
    kernel : ndarray of shape (n_rows, n_rows), float32
    penalties : ndarray of shape (n_rows,)
        The ridge penalty divided by each row's weight.
    targets : ndarray of shape (n_rows, n_classes)
    groups : ndarray of shape (n_rows,)

    Returns
    -------
    coefficients, held_out : ndarray of shape (n_rows, n_classes)
    """
    # The inverse of the penalised kernel is root @ root.T.
    root = lapack.strtri(_cholesky(kernel, penalties), lower=True, overwrite_c=True)[0].T
    coefficients = root @ (root.T @ targets.astype(np.float32))
    errors = coefficients / np.einsum("ij,ij->i", root, root)[:, None]
    _, group_of_row, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    by_group = np.argsort(group_of_row, kind="stable")
    size_of_row = sizes[group_of_row[by_group]]
    for size in np.unique(sizes[sizes > 1]):  # Groups of one size are solved together.
        rows = by_group[size_of_row == size].reshape(-1, size)
        parts = root[rows].astype(np.float64)
        errors[rows] = np.linalg.solve(parts @ parts.transpose(0, 2, 1), coefficients[rows])
    return coefficients, targets - errors


def ridge_coefficients(kernel: Floats, penalties: Floats, targets: Floats) -> Floats:
    """The coefficients of `solve_ridge` alone, at half the cost."""
    return np.asarray(lapack.spotrs(_cholesky(kernel, penalties), targets, lower=True)[0])


def _cholesky(kernel: Floats, penalties: Floats) -> Floats:
    for least in (5e-4, 1e-2, 1):  # In float32, a nearly singular kernel can need more penalty.
        matrix = kernel.copy()
        matrix.flat[:: len(matrix) + 1] += np.clip(penalties, least, 1e6)
        factor, failed = lapack.spotrf(matrix.T, lower=True, overwrite_a=True)
        if not failed:
            break
    return np.asarray(factor)
