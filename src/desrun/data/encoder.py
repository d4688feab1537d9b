"""From mixed columns with gaps to the numeric matrix that distance methods need."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from desrun.core.arrays import Array, Floats
from desrun.core.errors import InputError
from desrun.data import limits

# Two rows of different categories differ in two indicators, and are then at distance 1.
_INDICATOR = np.sqrt(0.5)


class Encoder(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Impute, one-hot encode and, if `scale`, map each numeric column's range to [0, 1].

    A missing number becomes the training median. A missing or unseen category sets no indicator,
    so it is equally far from every known one. Output columns keep the order of their sources.
    """

    def __init__(self, scale: bool = True) -> None:
        self.scale = scale

    def fit(self, X: Any, y: Any = None, ranges_from: Any = None) -> Self:
        """Learn from the rows `X`; with `ranges_from`, take the minima and maxima from those."""
        frame = pd.DataFrame(X)
        self.columns_ = [str(name) for name in frame.columns]
        self.n_features_in_ = len(self.columns_)
        self.categories_ = [
            None if pd.api.types.is_numeric_dtype(dtype) else _seen(frame.iloc[:, position])
            for position, dtype in enumerate(frame.dtypes)
        ]
        widths = [1 if seen is None else max(len(seen), 1) for seen in self.categories_]
        self.column_sources_ = np.repeat(np.arange(len(widths)), widths)

        ordered = np.sort(self._numbers(frame), axis=0)  # NaN sorts last.
        known = np.maximum(len(ordered) - np.isnan(ordered).sum(axis=0), 1)
        each = np.arange(ordered.shape[1])
        middle = ordered[(known - 1) // 2, each] / 2 + ordered[known // 2, each] / 2
        self.medians_ = np.nan_to_num(middle)
        # A column with no training value teaches nothing, so later values in it must not count.
        self.empty_ = np.isnan(middle)

        spanned = ordered if ranges_from is None else self._numbers(pd.DataFrame(ranges_from))
        self.minima_ = np.nan_to_num(np.fmin.reduce(spanned, axis=0))
        spans = np.fmax.reduce(spanned, axis=0) - self.minima_
        self.ranges_ = np.where(spans > 0, spans, 1.0)
        return self

    def transform(self, X: Any) -> Floats:
        check_is_fitted(self)
        frame = pd.DataFrame(X)
        if frame.shape[1] != self.n_features_in_:
            raise InputError(f"expected {self.n_features_in_} columns, got {frame.shape[1]}")
        cells = len(frame) * len(self.column_sources_)
        limits.check("the one-hot encoded table", cells, "cells", limits.ENCODED_CELLS)
        numbers = np.array(self._numbers(frame), order="C")
        np.copyto(numbers, self.medians_, where=np.isnan(numbers) | self.empty_)
        if self.scale:
            numbers -= self.minima_
            numbers /= self.ranges_
        if numbers.shape[1] == self.n_features_in_:
            return numbers

        encoded = np.zeros((len(frame), len(self.column_sources_)))
        starts = np.searchsorted(self.column_sources_, np.arange(self.n_features_in_))
        encoded[:, starts[self._numeric()]] = numbers
        for position, seen in enumerate(self.categories_):
            if seen:
                column = frame.iloc[:, position].astype("category").cat
                places = pd.Index(seen).get_indexer(column.categories.astype(str))
                codes = np.append(places, -1)[column.codes]
                rows = np.flatnonzero(codes >= 0)
                encoded[rows, starts[position] + codes[rows]] = _INDICATOR
        return encoded

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        names = [
            [f"{name}={category}" for category in seen] if seen else [name]
            for name, seen in zip(self.columns_, self.categories_, strict=True)
        ]
        return np.array([name for group in names for name in group], dtype=object)

    def _numeric(self) -> list[int]:
        return [position for position, seen in enumerate(self.categories_) if seen is None]

    def _numbers(self, frame: pd.DataFrame) -> Floats:
        return np.asarray(frame.iloc[:, self._numeric()].to_numpy(dtype=np.float64))


def _seen(column: pd.Series) -> list[str]:
    return sorted({str(value) for value in column.dropna().unique()})
