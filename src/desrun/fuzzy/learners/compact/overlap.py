"""What a new rule would gain, given that the rules in the model can change their weights too.

The histograms in `gains` rate a rule as if the other weights stayed fixed. That overlooks a rule
which is nearly a mix of others, and whose small difference from them is just what is missing.
Among correlated columns, many useful rules are of that kind.
"""

import numpy as np

from desrun.core.arrays import Floats
from desrun.fuzzy.learners.compact.weights import INTERCEPT_RIDGE


class JointGains:
    """The loss saved by one Newton step on a new rule's weight and on those of `present`.

    Parameters
    ----------
    present : ndarray of shape (n_rules + 1, n_rows)
        The firing of the intercept, and then of each rule that may change.
    g, h : ndarray of shape (n_rows,)
        y - p and p(1 - p), times the rows' weights.
    ridge : float
    """

    def __init__(self, present: Floats, g: Floats, h: Floats, ridge: float) -> None:
        self._g, self._h, self._ridge = g.astype(np.float32), h.astype(np.float32), ridge
        weighted = present * self._h
        hessian = (weighted @ present.T).astype(np.float64)
        ridges = np.append(INTERCEPT_RIDGE, np.full(len(present) - 1, ridge))
        np.fill_diagonal(hessian, hessian.diagonal() * (1 + 1e-4) + ridges)  # 1e-4 for rounding.
        self._whitener = np.linalg.inv(np.linalg.cholesky(hessian))
        self._weighted, self._slopes = weighted, self._whitener @ (present @ self._g)

    def of(self, firing: Floats) -> Floats:
        """The gain of each new rule, from its row of `firing`. It is 0 for a negative weight."""
        shared = (firing @ self._weighted.T) @ self._whitener.T
        slope = firing @ self._g - shared @ self._slopes
        curvature = np.square(firing) @ self._h - np.square(shared).sum(axis=1)
        return np.asarray(np.maximum(slope, 0) ** 2 / (2 * (curvature.clip(0) + self._ridge)))
