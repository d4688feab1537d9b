"""What all the tests share."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from desrun.core.arrays import Floats

ALPHA = 0.05


class Outcome(NamedTuple):
    """A test statistic and its p-value (two-sided, where the test has sides)."""

    statistic: float
    p: float


NO_DIFFERENCE = Outcome(0.0, 1.0)


def denoised(values: ArrayLike) -> Floats:
    """Round off floating-point noise, so that equal means summed in another order still tie."""
    return np.round(np.asarray(values, dtype=float), 10)


def holm_adjusted(p_values: ArrayLike) -> Floats:
    """Holm's step-down adjustment: compare the results with alpha itself."""
    p = np.asarray(p_values, dtype=float)
    order = np.argsort(p, kind="stable")
    adjusted = np.empty_like(p)
    adjusted[order] = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1))
    return adjusted.clip(max=1)
