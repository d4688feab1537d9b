"""The distances, each as a change of coordinates followed by one of four formulas."""

from dataclasses import dataclass

import numpy as np

from desrun.core.arrays import Floats, Ints

SQUARED, CANBERRA, DOT, ABSOLUTE_DOT = range(4)

_FORMULAS = {
    "euclidean": SQUARED,
    "canberra": CANBERRA,
    "cosine": DOT,
    "pearson": ABSOLUTE_DOT,
    "mahalanobis": SQUARED,
}
METRICS = tuple(_FORMULAS)


@dataclass(frozen=True)
class Metric:
    """A distance, with whatever it has learnt from the rows to be searched.

    Canberra counts a 0/0 term as 0. Pearson is 1 - |r|. Under cosine and Pearson, a row with no
    direction or no variance is at distance 1 from every row.
    """

    name: str = "euclidean"
    whitening: Floats | None = None
    column_weights: Floats | None = None

    @classmethod
    def fit(cls, name: str, X: Floats, column_sources: Ints | None = None) -> "Metric":
        """Columns that share an entry of `column_sources` are one category's indicators."""
        if name == "mahalanobis":
            return cls(name, whitening=_whitening(X))
        if name == "canberra" and column_sources is not None:
            # A mismatch shows in two indicators, and must cost no more than one numeric column.
            is_indicator = np.bincount(column_sources)[column_sources] > 1
            return cls(name, column_weights=np.where(is_indicator, 0.5, 1.0))
        return cls(name)

    @property
    def formula(self) -> int:
        return _FORMULAS[self.name]

    def weights(self, n_columns: int) -> Floats:
        return np.ones(n_columns) if self.column_weights is None else self.column_weights

    def coordinates(self, X: Floats) -> Floats:
        # One array type, so that the kernels compile once.
        X = np.require(X, np.float64, ["C_CONTIGUOUS", "WRITEABLE"])
        if self.whitening is not None:
            # Not BLAS, whose rounding depends on the batch.
            return np.ascontiguousarray(np.einsum("ij,jk->ik", X, self.whitening))
        if self.name == "pearson":
            shifted = X - X[:, :1]  # Leaves a constant row exactly zero.
            return _unit_rows(shifted - shifted.mean(axis=1, keepdims=True))
        return _unit_rows(X) if self.name == "cosine" else X

    def finish(self, values: Floats) -> Floats:
        """Turn the formula's values into distances, in place."""
        return np.sqrt(values, out=values) if self.formula == SQUARED else values


def _unit_rows(X: Floats) -> Floats:
    largest = np.abs(X).max(axis=1, keepdims=True)
    X = X / np.where(largest > 0, largest, 1)
    unit: Floats = X / np.maximum(np.sqrt((X * X).sum(axis=1, keepdims=True)), 1)
    return unit


def _whitening(X: Floats) -> Floats:
    """W with W W' the inverse covariance; directions without variance are left out."""
    spread = X.std(axis=0)
    spread[spread == 0] = 1
    standard = (X - X.mean(axis=0)) / spread
    variances, axes = np.linalg.eigh(standard.T @ standard / max(len(X) - 1, 1))
    variances[variances <= 1e-10 * variances.max()] = np.inf
    whitening: Floats = axes / np.sqrt(variances) / spread[:, None]
    return whitening
