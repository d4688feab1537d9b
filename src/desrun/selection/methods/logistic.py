"""Multinomial logistic regression for strongly correlated columns, such as a pool's supports."""

from typing import Any

import numpy as np
from scipy.sparse import csr_array

from desrun.core.arrays import Floats, Ints
from desrun.core.parallel import one_blas_thread

_SLOPE_TOLERANCE = 1e-4
_MAX_STEPS = 1000
_SPARSE_SHARE = 0.08
_N_AXES, _SAMPLED_ROWS, _LEAST_VARIANCE = 128, 1500, 0.01


def fit_logistic(table: Floats, y: Ints, penalty: float) -> Floats:
    """(classes, columns + 1) minimising the log loss plus `penalty` * |weights|² / 2.

    The last column is the intercept, which is not penalised. L-BFGS searches with the columns
    centred and their main axes shortened, where it needs several times fewer steps.
    """
    from scipy.optimize import minimize

    n_rows, n_classes = len(y), int(y.max()) + 1
    means = table.mean(axis=0, dtype=np.float64)
    cells, steepest = _compact(table), np.inf

    def stretched(steps: Floats) -> Floats:
        weights = steps[:, :-1] - ((steps[:, :-1] @ axes) * (1 - scales)) @ axes.T
        return np.hstack([weights, steps[:, -1:] * spreads[0]])

    def loss_and_slope(steps: Floats) -> tuple[float, Floats]:
        nonlocal steepest
        model = stretched(steps.reshape(n_classes, -1))
        weights = model[:, :-1]
        logits = weights.astype(table.dtype) @ cells.T + (model[:, -1] - weights @ means)[:, None]
        logits -= logits.max(axis=0)
        errors = np.exp(logits)
        totals = errors.sum(axis=0)
        truth = y, np.arange(n_rows)
        loss = np.log(totals).sum() - logits[truth].sum() + penalty * np.square(weights).sum() / 2
        errors /= totals
        errors[truth] -= 1
        excess = errors.sum(axis=1, keepdims=True)
        by_weight = errors.astype(table.dtype) @ cells - excess * means + penalty * weights
        slope = np.hstack([by_weight, excess]) / n_rows
        steepest = np.abs(slope).max()
        return loss / n_rows, stretched(slope).ravel()

    def stop_when_flat(_: Floats) -> None:
        if steepest <= _SLOPE_TOLERANCE:
            raise StopIteration

    with one_blas_thread():
        axes, spreads = _main_axes(
            table[:: -(-n_rows // _SAMPLED_ROWS)] - means.astype(table.dtype)
        )
        scales = spreads[0] / spreads
        found = minimize(
            loss_and_slope, np.zeros(n_classes * (len(means) + 1)), jac=True, method="L-BFGS-B",
            callback=stop_when_flat, options={"gtol": 0, "ftol": 0, "maxiter": _MAX_STEPS},
        )  # fmt: skip
        model = stretched(found.x.reshape(n_classes, -1))
        model[:, -1] -= model[:, :-1] @ means
    return model


def _compact(table: Floats) -> Any:
    """Sparse if that multiplies faster, as when each member backs one class of many."""
    filled = table != 0
    if np.count_nonzero(filled) > _SPARSE_SHARE * table.size:
        return table
    places = np.flatnonzero(filled)
    starts = np.searchsorted(places, np.arange(len(table) + 1) * table.shape[1])
    return csr_array((table.ravel()[places], places % table.shape[1], starts), table.shape)


def _main_axes(centred: Floats) -> tuple[Floats, Floats]:
    """Rough principal axes, as columns, and the spread along each, ascending."""
    mixes = np.random.default_rng(0).normal(size=(len(centred), min(_N_AXES, *centred.shape)))
    basis = np.linalg.qr(centred.T @ mixes.astype(centred.dtype))[0]
    basis = np.linalg.qr(centred.T @ (centred @ basis))[0]
    _, lengths, turn = np.linalg.svd(centred @ basis, full_matrices=False)
    variances = lengths[::-1].astype(np.float64) ** 2 / len(centred)
    return basis @ turn[::-1].T.astype(np.float64), np.sqrt(variances + _LEAST_VARIANCE)
