"""Columns cut into bins, so that one pass over the rows can rate every possible condition."""

from dataclasses import dataclass

import numpy as np

from desrun.core.arrays import Bools, Floats, Ints
from desrun.fuzzy.learners.compact.sample import Sample, weighted_counts
from desrun.fuzzy.partitions import weighted_quantiles

# Finer towards the ends, where a sharp threshold may single out a few rows.
_TAIL = np.array([0.001, 0.003, 0.008, 0.02])
_LEVELS = np.concatenate([_TAIL, np.arange(1, 24) / 24, 1 - _TAIL[::-1]])
MOST_NUMERIC_BINS = len(_LEVELS) + 1


@dataclass(frozen=True)
class Bins:
    """Column j owns slots `starts[j]` to `starts[j + 1] - 1`: its bins, then its missing cells.

    Row i lies in `row_slots[row_starts[i]:row_starts[i + 1]]`. Each column's `fullest` slot is
    left out of those lists and found by subtraction, which makes sparse data cheap.
    """

    starts: Ints
    lowest: Floats
    mean: Floats
    highest: Floats
    share: Floats  # Of the weight of the column's known cells.
    has_missing: Bools
    fullest: Ints
    row_starts: Ints
    row_slots: Ints

    @classmethod
    def of(cls, sample: Sample, is_categorical: Bools) -> "Bins":
        slots = np.empty(sample.values.shape, dtype=np.uint32)
        starts, summaries, fullest = [0], [], []
        for column, cells in enumerate(sample.values):
            local, summary = _bin_column(cells, sample.weights, is_categorical[column])
            slots[column] = local + starts[-1]
            fullest.append(np.bincount(local).argmax() + starts[-1])
            starts.append(starts[-1] + summary.shape[1])
            summaries.append(summary)
        lowest, mean, highest, share = np.hstack(summaries)
        listed = np.array(fullest, dtype=np.uint32) != slots.T
        return cls(
            *(np.array(starts), lowest, mean, highest, share),
            has_missing=np.asarray(np.isnan(sample.values).any(axis=1)),
            fullest=np.array(fullest),
            row_starts=np.concatenate([[0], np.cumsum(listed.sum(axis=1))]),
            row_slots=slots.T[listed],
        )


def distinct_cells(cells: Floats, weights: Floats) -> tuple[Floats, Floats, Ints]:
    """The distinct known values in order, the weight of each, and each known cell's position."""
    known = ~np.isnan(cells)
    distinct, positions = np.unique(cells[known], return_inverse=True)
    return distinct, weighted_counts(positions, weights[known]), positions


def _bin_column(cells: Floats, weights: Floats, is_categorical: bool) -> tuple[Ints, Floats]:
    """Each cell's slot, and each slot's lowest, mean and highest value and its share."""
    distinct, mass, positions = distinct_cells(cells, weights)
    highest = distinct
    if not is_categorical and len(distinct) > MOST_NUMERIC_BINS:
        # One very common value must not use up the bins.
        capped = np.minimum(mass, (mass.sum() - mass.max()) / 8)
        highest = np.union1d(weighted_quantiles(distinct, capped, _LEVELS), distinct[-1:])
    bin_of = np.searchsorted(highest, distinct)
    local = np.full(len(cells), len(highest))
    local[~np.isnan(cells)] = bin_of[positions]

    summary = np.zeros((4, len(highest) + 1))
    summary[0, :-1] = distinct[np.searchsorted(bin_of, np.arange(len(highest)))]
    summary[2, :-1] = highest
    bin_mass = np.bincount(bin_of, mass)
    summary[1, :-1] = np.bincount(bin_of, distinct * (mass / bin_mass[bin_of]))
    summary[3, :-1] = bin_mass / mass.sum()
    return local, summary
