"""Weighted training rows: merging repeats, and drawing the rows that matter most."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from pandas.util import hash_array

from desrun.core.arrays import Floats, Ints


@dataclass(frozen=True)
class Sample:
    """`values` is columns × rows. A row counts `weights` times."""

    values: Floats
    labels: Ints
    weights: Floats

    def __len__(self) -> int:
        return len(self.labels)

    def take(self, rows: Ints, weights: Floats) -> "Sample":
        return Sample(self.values.take(rows, axis=1), self.labels[rows], weights)


def weighted_counts(codes: Ints, weights: Floats, length: int = 0) -> Floats:
    """np.bincount, whose annotations wrongly promise integers."""
    return np.bincount(codes, weights, length).astype(np.float64, copy=False)


def distinct_rows(sample: Sample) -> tuple[Ints, Floats]:
    """One position for each distinct row that has weight, and the row's total weight.

    The weights are scaled to sum to the number of observations, so their own scale has no effect.

    They come in the order of their hashes, so the model depends neither on the order of the rows,
    nor on whether a row is given twice or once with weight 2.
    """
    hashes = hash_array(sample.labels)
    for cells in sample.values:
        hashes = hash_array(hashes ^ cells.view(np.uint64))
    _, first, group = np.unique(hashes, return_index=True, return_inverse=True)
    totals = weighted_counts(group, sample.weights)
    copies = np.bincount(group[sample.weights > 0], minlength=len(first))[totals > 0]
    first, totals = first[totals > 0], totals[totals > 0]
    totals *= _independent_rows(sample, first, copies) / totals.sum()
    # Single precision hides the rounding errors by which two scales of weights differ.
    return first, np.maximum(totals, 1e-20).astype(np.float32).astype(np.float64)


def _independent_rows(sample: Sample, rows: Ints, copies: Ints) -> int:
    """How many observations these distinct rows stand for, if each was given `copies` times.

    Copies are new evidence only in a table so coarse that they arise by chance. A row may count
    ten times as often as it would be expected to if the columns were independent.
    """
    repeated = copies > 1
    if not repeated.any():
        return len(rows)
    expected = np.full(repeated.sum(), 10.0 * copies.sum())
    for cells in sample.values:
        codes = pd.factorize(cells[rows], use_na_sentinel=False)[0]
        expected *= weighted_counts(codes, copies / copies.sum())[codes[repeated]]
    return len(rows) + int(np.minimum(copies[repeated] - 1, expected.astype(np.int64)).sum())


def draw(importance: Floats, size: int, rng: np.random.Generator) -> tuple[Ints, Floats]:
    """At most about `size` positions, by importance, and the chance that each had.

    Dividing by the chance makes a sum over the drawn rows an unbiased estimate of the whole sum.
    """
    if len(importance) <= size:
        return np.arange(len(importance)), np.ones(len(importance))
    importance = importance.astype(np.float64) + 1e-30
    chance = importance * (size / importance.sum())
    for _ in range(2):  # What a certain row cannot use is shared among the rest.
        certain = chance >= 1
        chance *= max(1.0, (size - certain.sum()) / max(chance @ ~certain, 1e-30))
    chance = np.minimum(chance, 1)
    marks = (np.cumsum(chance) + rng.random()).astype(np.int64)
    drawn = np.flatnonzero(np.concatenate([marks[:1] > 0, marks[1:] > marks[:-1]]))
    return drawn, chance[drawn]
