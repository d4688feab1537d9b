"""Premises' firings and their sums over weighted rows.

`memberships` is literals × rows. `premises` has a row of literal positions for each premise,
with -1 after its last.
"""

import numpy as np

from desrun.core.arrays import Array, Floats, Ints, kernel
from desrun.core.parallel import chunks

_GRAM_ROWS = 1024
_TILE = 512


def firings(
    memberships: Floats, premises: Ints, scale: Floats, rows: slice = slice(None)
) -> Floats:
    """Premises × rows, with each row multiplied by its `scale`."""
    start, stop, _ = rows.indices(len(scale))
    out = np.empty((len(premises), stop - start))
    _fill_firings(memberships, premises, scale, start, out)
    return out


def gram_matrix(memberships: Floats, premises: Ints, root_weights: Floats) -> Floats:
    """Premises × premises: the weighted sum of the product of each two firings."""
    gram = np.zeros((len(premises), len(premises)))
    for rows in chunks(len(root_weights), _GRAM_ROWS):
        block = firings(memberships, premises, root_weights, rows)
        gram += block @ block.T
    return gram


@kernel()
def _fill_firings(
    memberships: Array, premises: Array, scale: Array, start: int, out: Array
) -> None:
    size = out.shape[1]
    for p in range(len(premises)):
        product = scale[start : start + size]
        if premises[p, 0] < 0:
            for i in range(size):
                out[p, i] = product[i]
        else:
            degrees = memberships[premises[p, 0], start : start + size]
            for i in range(size):
                out[p, i] = product[i] * degrees[i]
        for position in range(1, premises.shape[1]):
            if premises[p, position] >= 0:
                degrees = memberships[premises[p, position], start : start + size]
                for i in range(size):
                    out[p, i] *= degrees[i]


@kernel(fastmath={"reassoc", "contract"})
def add_products(memberships: Array, premises: Array, signal: Array, totals: Array) -> None:
    """Add Σ signal × firing to each premise's total. Neighbours share their leading literals."""
    width = premises.shape[1]
    stem = np.empty(_TILE)
    for start in range(0, len(signal), _TILE):
        size = min(_TILE, len(signal) - start)
        tile, stem_length = signal[start : start + size], -1
        for p in range(len(premises)):
            last = width - 1
            while premises[p, last] < 0:
                last -= 1
            same = last == stem_length
            for position in range(last):
                same = same and premises[p, position] == premises[p - 1, position]
            if not same:
                stem_length = last
                for i in range(size):
                    stem[i] = tile[i]
                for position in range(last):
                    degrees = memberships[premises[p, position], start : start + size]
                    for i in range(size):
                        stem[i] *= degrees[i]
            degrees, total = memberships[premises[p, last], start : start + size], 0.0
            for i in range(size):
                total += stem[i] * degrees[i]
            totals[p] += total
