"""Search by scanning: a float32 pass rules out most blocks, and the rest are measured exactly.

For a tile of queries, the pass keeps only each block's least value. The k-th least of those
bounds the k-th distance from above, once every rounding error is allowed for, and a block is
skipped only if its least value proves all its rows to lie beyond that bound.
"""

from typing import NamedTuple

import numpy as np

from desrun.core.arrays import Floats, Ints, kernel
from desrun.neighbors.blocks import NO_ROW, aligned, offer, pack
from desrun.neighbors.metrics import ABSOLUTE_DOT, CANBERRA, SQUARED
from desrun.neighbors.simd import (
    BLOCK,
    LANES,
    keep_smallest,
    lanes_within,
    lowest_bit,
    measure_block,
    screen_block,
)

_UNDERFLOW = 1e-30
_OVERFLOW = 1e30


class Screen(NamedTuple):
    """Float32 copies of the rows, centred and scaled so that their products lose little."""

    rows: Floats  # (blocks, 1 + columns, BLOCK): a constant, then each column's factor
    centre: Floats
    scale: float  # 0 when the pass cannot be used
    error: float  # of a float32 sum, relative to |query|² + |row|²


class Scan:
    """`sign` is 1 to find the nearest rows and -1 to find the farthest, with negated values."""

    def __init__(self, reference: Floats, weights: Floats, formula: int, sign: float = 1.0) -> None:
        self.n_rows = len(reference)
        self.blocks = pack(reference)
        self.measure = (weights, formula, sign)
        self.screen = _screen(reference, self.blocks, formula, sign)

    def search(self, queries: Floats, groups: Ints, barred: Ints, rows: Ints, out: Floats) -> None:
        k = rows.shape[1]
        # With 4k piles of blocks, few of the k nearest rows share a pile.
        n_piles = 1 if k == 1 else min(4 * k, len(self.blocks))
        heights = (queries.shape[1], len(self.blocks), n_piles, k)
        tile, minima, piles, smallest = (aligned((rows, LANES), np.float32) for rows in heights)
        by_group = np.argsort(groups, kind="stable")
        spans = np.searchsorted(groups[by_group], np.stack([barred, barred + 1], axis=2))
        screen, centre, scale, error = self.screen
        _scan(
            queries, self.blocks, self.n_rows, *self.measure, screen, centre, scale, error,
            tile, minima, piles, smallest,
            groups, barred, by_group, spans, rows, out,
        )  # fmt: skip


def _screen(reference: Floats, blocks: Floats, formula: int, sign: float) -> Screen:
    n_columns = reference.shape[1]
    error = 1.5 * (n_columns + 8) * float(np.finfo(np.float32).eps)
    centre, scale = np.zeros(n_columns), 1.0
    if formula == SQUARED:
        # A median, as one wild row would drag a mean away from all the others.
        sample = np.sort(reference[:: 1 + len(reference) // 64], axis=0)
        centre = sample[len(sample) // 2].copy()
        span = float(blocks.max()) - float(blocks.min()) or 1.0
        scale = 2.0 ** (20 - np.frexp(span)[1]) if 1e-100 < span < 1e100 else 0.0
    if formula == CANBERRA or error > 0.1 or not scale:
        return Screen(np.empty((0, 0, BLOCK), np.float32), centre, 0.0, error)
    rows = np.empty((len(blocks), 1 + n_columns, BLOCK), np.float32)
    if formula == SQUARED:
        # Shading each norm makes every screened value a lower bound.
        _fill_screen(blocks, centre, scale, -2 * sign, sign - error, rows)
    else:
        _fill_screen(blocks, centre, scale, -sign, 0.0, rows)
    return Screen(rows, centre, float(scale), error)


@kernel()
def _fill_screen(
    blocks: Floats, centre: Floats, scale: float, factor: float, norm_factor: float, out: Floats
) -> None:
    norms = np.empty(BLOCK)
    for block in range(len(blocks)):
        norms.fill(0)
        for column in range(len(centre)):
            for row in range(BLOCK):
                value = (blocks[block, column, row] - centre[column]) * scale
                out[block, 1 + column, row] = factor * value
                norms[row] += value * value
        for row in range(BLOCK):
            out[block, 0, row] = norm_factor * norms[row]


@kernel()
def _scan(
    queries: Floats, blocks: Floats, n_rows: int, weights: Floats, formula: int, sign: float,
    screen: Floats, centre: Floats, scale: float, error: float,
    tile: Floats, minima: Floats, piles: Floats, smallest: Floats,
    groups: Ints, barred: Ints, by_group: Ints, spans: Ints, rows: Ints, values: Floats,
) -> None:  # fmt: skip
    k = rows.shape[1]
    norms, measured = np.empty(LANES), np.empty(BLOCK)
    limits = np.empty(LANES, np.float32)
    fold = -sign if formula == ABSOLUTE_DOT else 0.0
    for first in range(0, len(queries), LANES):
        n_lanes = min(LANES, len(queries) - first)
        if scale:
            for lane in range(LANES):
                norm = 0.0
                for column in range(len(centre)):
                    value = (
                        queries[first + min(lane, n_lanes - 1), column] - centre[column]
                    ) * scale
                    tile[column, lane] = value
                    norm += value * value
                norms[lane] = norm
            for block in range(len(blocks)):
                screen_block(tile, screen, block, fold, minima)
            # A block with a barred row says nothing of the bound, and is always measured.
            for lane in range(n_lanes):
                for which in range(spans.shape[1]):
                    for at in range(spans[first + lane, which, 0], spans[first + lane, which, 1]):
                        minima[by_group[at] // BLOCK, lane] = np.nan
            _kth_smallest(minima, piles, smallest)

        for lane in range(n_lanes):
            bound = limit = np.inf
            if scale and norms[lane] < _OVERFLOW:
                bound, limit = _bounds(smallest[k - 1, lane], norms[lane], formula, sign, error)
                bound /= scale * scale
            limits[lane] = limit
            for place in range(k):
                values[first + lane, place] = bound
                rows[first + lane, place] = NO_ROW

        open_lanes = (1 << n_lanes) - 1
        for block in range(len(blocks)):
            lanes = open_lanes & lanes_within(minima, block, limits)
            while lanes:
                lane = lowest_bit(lanes)
                lanes &= lanes - 1
                query = first + lane
                worst = values[query, k - 1]
                close = measure_block(
                    queries, query, blocks, block, weights, formula, sign, worst, measured
                )
                while close:
                    at = lowest_bit(close)
                    close &= close - 1
                    if block * BLOCK + at < n_rows:
                        offer(block * BLOCK + at, measured[at], query, groups, barred, rows, values)
                # Rows come in order, so nothing can displace k copies of the query.
                if sign > 0 and values[query, k - 1] == 0 and rows[query, k - 1] != NO_ROW:
                    open_lanes &= ~(1 << lane)


@kernel(inline="always")
def _kth_smallest(minima: Floats, piles: Floats, smallest: Floats) -> None:
    """Deal the blocks into piles; `smallest` gets the k least of the piles' minima."""
    piles.fill(np.inf)
    smallest.fill(np.inf)
    pile = 0
    for block in range(len(minima)):
        keep_smallest(piles, pile, 1, minima, block)
        pile = pile + 1 if pile + 1 < len(piles) else 0
    for pile in range(len(piles)):
        keep_smallest(smallest, 0, len(smallest), piles, pile)


@kernel(inline="always")
def _bounds(
    screened: float, norm: float, formula: int, sign: float, error: float
) -> tuple[float, float]:
    """The most that a screened row's exact value can be, and the most that a row so near screens.

    The errors grow with |row|², which is at most 2|query|² + 2 * the squared distance.
    """
    if formula != SQUARED:
        return screened + sign + error, screened + 3 * error
    slack = 5 * error * norm + _UNDERFLOW
    bound = (screened + sign * norm + slack) / (1 - 5 * sign * error)
    return bound, bound - sign * norm + slack
