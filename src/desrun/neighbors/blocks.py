"""Rows in blocks, and the running list of a query's nearest rows, for both kinds of search."""

import math

import numpy as np

from desrun.core.arrays import Array, Floats, Ints, kernel
from desrun.neighbors.simd import BLOCK, measure_block

NO_ROW = np.iinfo(np.int32).max


def aligned(shape: tuple[int, ...], dtype: type) -> Array:
    """An empty array on a cache line: a vector load that straddles two costs double."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    raw = np.empty(size + 64, np.uint8)
    start = -raw.ctypes.data % 64
    return raw[start : start + size].view(dtype).reshape(shape)


def pack(rows: Floats) -> Floats:
    """Shape (blocks, columns, BLOCK). The last block is filled with copies of the last row."""
    blocks = aligned((-(-len(rows) // BLOCK), rows.shape[1], BLOCK), np.float64)
    _pack(rows, blocks)
    return blocks


@kernel()
def _pack(rows: Floats, blocks: Floats) -> None:
    for block in range(len(blocks)):
        for column in range(rows.shape[1]):
            for row in range(BLOCK):
                blocks[block, column, row] = rows[min(block * BLOCK + row, len(rows) - 1), column]


@kernel(inline="always")
def offer(
    row: int, value: float, query: int, groups: Ints, barred: Ints, rows: Ints, values: Floats
) -> None:
    """Put `row` in the query's sorted list, unless it is too far or in a barred group."""
    allowed = True
    for position in range(barred.shape[1]):
        allowed &= groups[row] != barred[query, position]
    k = rows.shape[1]
    place = k
    while allowed and place > 0:
        held = values[query, place - 1]
        if held < value or (held == value and rows[query, place - 1] < row):
            break
        place -= 1
        if place + 1 < k:
            values[query, place + 1] = held
            rows[query, place + 1] = rows[query, place]
    if place < k:
        values[query, place] = value
        rows[query, place] = row


@kernel()
def measure_all(
    queries: Floats, blocks: Floats, weights: Floats, formula: int, out: Floats
) -> None:
    values = np.empty(BLOCK)
    for query in range(len(queries)):
        for block in range(len(blocks)):
            measure_block(queries, query, blocks, block, weights, formula, 1.0, 0.0, values)
            for row in range(BLOCK):
                out[query, block * BLOCK + row] = values[row]
