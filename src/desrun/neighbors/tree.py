"""Search by a k-d tree, for many rows of few columns. It finds exactly what a scan finds."""

import numpy as np

from desrun.core.arrays import Array, Floats, Ints, kernel
from desrun.neighbors.blocks import NO_ROW, offer, pack
from desrun.neighbors.metrics import SQUARED
from desrun.neighbors.simd import BLOCK, lowest_bit, measure_block

_LEAF_ROWS = 64


class Tree:
    """A complete binary tree: node n has the children 2n and 2n + 1, and the root is node 1."""

    def __init__(self, reference: Floats) -> None:
        n_rows, n_columns = reference.shape
        n_leaves = 1 << int(np.ceil(np.log2(max(1, n_rows / _LEAF_ROWS))))
        leaf_rows = -(-n_rows // (n_leaves * BLOCK)) * BLOCK
        # Equal leaves need padding: copies of real rows, which are never offered.
        order = np.arange(n_leaves * leaf_rows)[None]
        columns = np.ascontiguousarray(reference[order[0] % n_rows].T)
        lows, highs = [np.zeros((1, n_columns))], [np.zeros((1, n_columns))]
        first_rows = [np.zeros(1, np.intp)]
        while True:
            nodes = np.take(columns, order, axis=1)
            lows.append(nodes.min(axis=2).T)
            highs.append(nodes.max(axis=2).T)
            first_rows.append(order.min(axis=1))
            if len(order) == n_leaves:
                break
            widest = (highs[-1] - lows[-1]).argmax(axis=1)
            halves = np.argpartition(nodes[widest, np.arange(len(order))], order.shape[1] // 2)
            order = np.take_along_axis(order, halves, axis=1).reshape(2 * len(order), -1)
        self.blocks = pack(reference.take(order.ravel(), axis=0, mode="wrap"))
        self.ids = np.where(order < n_rows, order, NO_ROW).ravel()
        self.nodes: tuple[Array, Array, Array] = _joined(lows), _joined(highs), _joined(first_rows)

    def search(self, queries: Floats, groups: Ints, barred: Ints, rows: Ints, out: Floats) -> None:
        rows.fill(NO_ROW)
        out.fill(np.inf)
        _descend(queries, self.blocks, self.ids, *self.nodes, groups, barred, rows, out)


def _joined(levels: list[Array]) -> Array:
    return np.ascontiguousarray(np.concatenate(levels))


@kernel()
def _descend(
    queries: Floats, blocks: Floats, ids: Ints, lows: Floats, highs: Floats, first_rows: Ints,
    groups: Ints, barred: Ints, rows: Ints, values: Floats,
) -> None:  # fmt: skip
    n_leaves, last = len(lows) // 2, rows.shape[1] - 1
    leaf_blocks = len(blocks) // n_leaves
    stack, gaps, measured = np.empty(64, np.int64), np.empty(64), np.empty(BLOCK)
    for query in range(len(queries)):
        stack[0], gaps[0], height = 1, 0.0, 1
        while height:
            height -= 1
            node, gap, worst = stack[height], gaps[height], values[query, last]
            if gap > worst or (gap == worst and first_rows[node] > rows[query, last]):
                continue
            if node < n_leaves:
                # Summed like a distance, so rounding cannot lift a box's gap above a row in it.
                left = right = 0.0
                for column in range(queries.shape[1]):
                    x = queries[query, column]
                    to_left = max(lows[2 * node, column] - x, x - highs[2 * node, column], 0.0)
                    to_right = max(
                        lows[2 * node + 1, column] - x, x - highs[2 * node + 1, column], 0.0
                    )
                    left += to_left * to_left
                    right += to_right * to_right
                left_first = left < right or (
                    left == right and first_rows[2 * node] < first_rows[2 * node + 1]
                )
                stack[height + left_first], gaps[height + left_first] = 2 * node, left
                stack[height + 1 - left_first], gaps[height + 1 - left_first] = 2 * node + 1, right
                height += 2
                continue
            for block in range(
                (node - n_leaves) * leaf_blocks, (node - n_leaves + 1) * leaf_blocks
            ):
                worst = values[query, last]
                close = measure_block(
                    queries, query, blocks, block, measured, SQUARED, 1.0, worst, measured
                )
                while close:
                    at = lowest_bit(close)
                    close &= close - 1
                    if ids[block * BLOCK + at] != NO_ROW:
                        offer(
                            ids[block * BLOCK + at],
                            measured[at],
                            query,
                            groups,
                            barred,
                            rows,
                            values,
                        )
