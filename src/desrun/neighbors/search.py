"""The search functions. No result depends on threads, on the batch or on BLAS."""

from typing import NamedTuple

import numpy as np

from desrun.core.arrays import Floats, Ints
from desrun.core.parallel import chunks, thread_count, thread_map
from desrun.neighbors.blocks import NO_ROW, measure_all, pack
from desrun.neighbors.metrics import SQUARED, Metric
from desrun.neighbors.scan import Scan
from desrun.neighbors.simd import BLOCK, LANES
from desrun.neighbors.tree import Tree

EUCLIDEAN = Metric()
_PAIRS_WORTH_A_THREAD = 2_000_000


class Neighbours(NamedTuple):
    """Both (queries, k), nearest first. A place with no row to fill it holds -1, at infinity."""

    rows: Ints
    distances: Floats


class Exclusion(NamedTuple):
    """A query never finds a row whose group is one of its `barred` groups."""

    groups: Ints  # (reference rows,)
    barred: Ints  # (queries, any number)

    def of_queries(self, queries: Ints | slice) -> "Exclusion":
        """The same for some of the queries."""
        return Exclusion(self.groups, self.barred[queries])


def search(
    reference: Floats,
    queries: Floats,
    k: int,
    metric: Metric = EUCLIDEAN,
    exclude: Exclusion | None = None,
    n_jobs: int | None = 1,
) -> Neighbours:
    """The k rows of `reference` nearest to each query; equal distances go to the lower row."""
    reference, queries = metric.coordinates(reference), metric.coordinates(queries)
    n_rows, n_columns = reference.shape
    if metric.formula == SQUARED and _tree_is_faster(n_rows, n_columns, len(queries)):
        index: Scan | Tree = Tree(reference)
    else:
        index = Scan(reference, metric.weights(reference.shape[1]), metric.formula)
    rows, values = _run(index, len(reference), queries, k, exclude, n_jobs)
    return Neighbours(rows, metric.finish(values))


def farthest(
    reference: Floats,
    queries: Floats,
    metric: Metric = EUCLIDEAN,
    exclude: Exclusion | None = None,
    n_jobs: int | None = 1,
) -> Floats:
    """Each query's largest distance to a row of `reference`."""
    reference, queries = metric.coordinates(reference), metric.coordinates(queries)
    index = Scan(reference, metric.weights(reference.shape[1]), metric.formula, sign=-1.0)
    _, values = _run(index, len(reference), queries, 1, exclude, n_jobs)
    return metric.finish(np.abs(values[:, 0]))


def distance_matrix(reference: Floats, queries: Floats, metric: Metric = EUCLIDEAN) -> Floats:
    """Every distance, as (queries, reference rows). Callers keep `queries` to a chunk."""
    reference, queries = metric.coordinates(reference), metric.coordinates(queries)
    blocks = pack(reference)
    values = np.empty((len(queries), len(blocks) * BLOCK))
    measure_all(queries, blocks, metric.weights(reference.shape[1]), metric.formula, values)
    return metric.finish(values)[:, : len(reference)]


def exclusion_arrays(exclude: Exclusion | None, n_queries: int) -> tuple[Ints, Ints]:
    """Its groups and barred groups, in the one type that the kernels are compiled for."""
    groups, barred = exclude or (np.empty(0), np.empty((n_queries, 0)))
    return np.array(groups, np.int64, order="C"), np.array(barred, np.int64, order="C")


def _tree_is_faster(n_rows: int, n_columns: int, n_queries: int) -> bool:
    """The rows that a tree visits about double with each column; building it needs repaying."""
    return n_queries >= 4000 and n_columns <= 12 and n_rows >= 16_000 + 500 * 2**n_columns


def _run(
    index: Scan | Tree,
    n_rows: int,
    queries: Floats,
    k: int,
    exclude: Exclusion | None,
    n_jobs: int | None,
) -> tuple[Ints, Floats]:
    rows, values = np.empty((len(queries), k), np.int32), np.empty((len(queries), k))
    groups, barred = exclusion_arrays(exclude, len(queries))
    threads = min(thread_count(n_jobs), 1 + n_rows * len(queries) // _PAIRS_WORTH_A_THREAD)
    tiles_each = -(-len(queries) // (LANES * threads))
    thread_map(
        lambda part: index.search(queries[part], groups, barred[part], rows[part], values[part]),
        chunks(len(queries), tiles_each * LANES),
        threads,
    )
    rows[rows == NO_ROW] = -1
    return rows, values
