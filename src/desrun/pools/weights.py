"""Checking the weights of rows."""

import numpy as np
from numpy.typing import ArrayLike

from desrun.core.arrays import Floats
from desrun.core.errors import InputError


def checked_weights(sample_weight: ArrayLike | None, n_rows: int) -> Floats:
    """`sample_weight` as a new array of `n_rows` numbers. None gives ones."""
    if sample_weight is None:
        return np.ones(n_rows)
    try:
        weights = np.array(np.asarray(sample_weight), np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"sample_weight must hold numbers: {error}") from error
    if weights.shape != (n_rows,):
        raise InputError(f"sample_weight must have one number for each of the {n_rows} rows")
    if not (np.isfinite(weights).all() and (weights >= 0).all() and weights.any()):
        raise InputError("each sample_weight must be finite and at least 0, and not all be zero")
    return weights
