"""The rows of one AutoFIS run, with repeats merged: on a few columns, many rows are alike."""

from typing import NamedTuple

import numpy as np

from desrun.core.arrays import Array, Floats, Ints, kernel
from desrun.fuzzy.vocabulary import Vocabulary

_SCRAMBLE = 0x2545F4914F6CDD1D


class Sample(NamedTuple):
    """Distinct rows in order of class, each drawn `counts` times. Class k starts at `bounds[k]`."""

    vocabulary: Vocabulary
    memberships: Floats
    counts: Floats
    bounds: Ints
    class_counts: Floats


def take_sample(
    vocabulary: Vocabulary,
    values: Floats,
    labels: Ints,
    n_classes: int,
    rows: Ints,
    counts: Floats,
    columns: Ints,
) -> Sample:
    """`rows` come by class. `vocabulary` counts its columns among `columns`."""
    cells, merged = np.empty((len(columns), len(rows))), np.zeros(len(rows))
    bounds, class_counts = np.zeros(n_classes + 1, dtype=np.int64), np.zeros(n_classes)
    slots = np.zeros(2 << len(rows).bit_length(), dtype=np.int32)
    # Cells are compared as bits, so that a missing cell equals another.
    source = values.view(np.int64), labels, rows, counts, columns
    _merge_rows(*source, slots, cells.view(np.int64), merged, bounds, class_counts)
    distinct = slice(bounds[-1])
    memberships = vocabulary.memberships(cells, distinct)
    return Sample(vocabulary, memberships, merged[distinct], bounds, class_counts)


@kernel()
def _merge_rows(
    values: Array,
    labels: Array,
    rows: Array,
    counts: Array,
    columns: Array,
    slots: Array,
    cells: Array,
    merged: Array,
    bounds: Array,
    class_counts: Array,
) -> None:
    """`slots` is a hash table of distinct rows, counted from 1; an earlier class's are free."""
    hashes = np.empty(len(rows), dtype=np.int64)
    for j in range(len(columns)):
        column = values[columns[j]]
        for i in range(len(rows)):
            cells[j, i] = column[rows[i]]
        for i in range(len(rows)):
            mixed = (hashes[i] if j else 0) ^ cells[j, i]
            hashes[i] = (mixed ^ (mixed >> 32)) * _SCRAMBLE
    size, i, mask = 0, 0, len(slots) - 1
    for k in range(len(class_counts)):
        while i < len(rows) and labels[rows[i]] == k:
            slot = (hashes[i] >> 32) & mask
            while slots[slot] > bounds[k] and hashes[slots[slot] - 1] != hashes[i]:
                slot = (slot + 1) & mask
            twin = slots[slot] - 1
            same = twin >= bounds[k]
            if same:
                for j in range(len(columns)):
                    same &= cells[j, twin] == cells[j, i]
            if not same:
                for j in range(len(columns)):
                    cells[j, size] = cells[j, i]
                twin, hashes[size], slots[slot] = size, hashes[i], size + 1
                size += 1
            merged[twin] += counts[i]
            class_counts[k] += counts[i]
            i += 1
        bounds[k + 1] = size
