"""Weighted training rows: merging repeats, and drawing the rows that matter most."""

from dataclasses import dataclass

import numpy as np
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

    They come in the order of their hashes, so the model depends neither on the order of the rows,
    nor on whether a row is given twice or once with weight 2.
    """
    hashes = hash_array(sample.labels)
    for cells in sample.values:
        hashes = hash_array(hashes ^ cells.view(np.uint64))
    _, first, group = np.unique(hashes, return_index=True, return_inverse=True)
    totals = weighted_counts(group, sample.weights)
    return first[totals > 0], totals[totals > 0]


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
