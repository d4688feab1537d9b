"""Running a selector over many queries, a chunk at a time."""

from collections.abc import Callable
from dataclasses import replace
from typing import TypeVar

import numpy as np

from desrun.core.arrays import Bools, Floats, Ints, kernel
from desrun.core.parallel import chunks, thread_map
from desrun.neighbors import Neighbours
from desrun.pools import HeldOut, Outputs
from desrun.selection.grid import Grid
from desrun.selection.queries import Queries
from desrun.selection.selection_set import SelectionSet
from desrun.selection.selector import Decision, Selector

_CHUNK_CELLS = 400_000  # Arrays of this size stay in the processor's cache.
_Result = TypeVar("_Result")


def locate(
    selector: Selector,
    selection: SelectionSet,
    X: Floats,
    outputs: Outputs,
    depth: int,
    n_jobs: int | None,
    own_rows: Ints | None = None,
    held_out: HeldOut | None = None,
) -> Queries:
    """Rows with the members' outputs for them, joined to their neighbours."""
    found = Neighbours(np.empty((len(X), 0), np.int32), np.empty((len(X), 0)))
    if depth:
        found = selector.neighbours(selection, X, outputs, depth, own_rows, n_jobs)
    return Queries(selection, X, *outputs, *found, own_rows, held_out)


def map_decisions(
    read: Callable[[Queries, Decision], _Result],
    selector: Selector,
    queries: Queries,
    grid: Grid,
    n_jobs: int | None,
) -> list[_Result]:
    """`read` of each chunk and its decision, in row order."""

    def decide(rows: slice) -> _Result:
        chunk = queries.take(rows)
        return read(chunk, selector.decide(chunk, grid))

    size = _chunk_rows(selector, queries, grid, queries.selection.n_classes)
    return thread_map(decide, chunks(len(queries), size), n_jobs)


def probabilities(decision: Decision) -> Floats:
    """Of a decision for one setting."""
    scores = decision.scores[:, 0, 0, 0]
    scores = np.where(scores.any(axis=1, keepdims=True), scores, 1.0)
    shares: Floats = scores / scores.sum(axis=1, keepdims=True)
    # Division can round the winner level with an earlier class.
    levelled = np.flatnonzero(shares.argmax(axis=1) != scores.argmax(axis=1))
    winners = levelled, scores[levelled].argmax(axis=1)
    shares[winners] = np.nextafter(shares[winners], 1)
    return shares


def count_correct(
    selector: Selector, queries: Queries, truth: Ints, grid: Grid, n_jobs: int | None
) -> Ints:
    """How many queries each setting gets right, in the grid's order. A truth of -1 is never met.

    Only queries whose truth has rivals among their candidate classes need deciding, and those
    with equally many candidates go together, so that few slots are scored.
    """
    candidates = _candidates(selector, queries)
    n_slots = candidates.sum(axis=1)
    winnable = candidates[np.arange(len(truth)), truth] & (truth >= 0)
    contested = np.flatnonzero(winnable & (n_slots > 1))
    contested = contested[np.argsort(-n_slots[contested], kind="stable")]
    parts = []
    while len(contested):
        size = _chunk_rows(selector, queries, grid, int(n_slots[contested[0]]))
        parts.append(contested[:size])
        contested = contested[size:]
    narrowed = (
        queries if selector.candidate_classes == "any" else replace(queries, candidates=candidates)
    )

    def count(rows: Ints) -> Ints:
        chunk = narrowed.take(rows)
        scores = selector.decide(chunk, grid).scores
        right = np.zeros(scores.shape[1:4], np.int64)
        flat = np.require(scores, np.float64, ["C", "W"]).reshape(len(rows), right.size, -1)
        _count_wins(flat, chunk.slots(truth[rows, None]), right.reshape(-1))
        return right

    unopposed = np.full(grid.shape, np.count_nonzero(winnable & (n_slots == 1)))
    return sum(thread_map(count, parts, n_jobs), unopposed).ravel()


def _candidates(selector: Selector, queries: Queries) -> Bools:
    candidates = np.full(
        (len(queries), queries.selection.n_classes), selector.candidate_classes == "any"
    )
    rows = np.arange(len(queries))[:, None]
    candidates[rows, queries.answers] = True
    if selector.candidate_classes == "neighbours":
        candidates[rows, queries.labels] = True
    return candidates


def _chunk_rows(selector: Selector, queries: Queries, grid: Grid, n_slots: int) -> int:
    n_members = queries.answers.shape[1]
    cells = grid.size * n_slots + (grid.depth + 1) * n_members
    return max(1, _CHUNK_CELLS // (cells + selector.cells_per_query(queries.selection)))


@kernel()
def _count_wins(scores: Floats, truth: Ints, wins: Ints) -> None:
    for query in range(len(scores)):
        true_slot = truth[query, 0]
        for setting in range(len(wins)):
            own = scores[query, setting, true_slot]
            won = True
            for slot in range(true_slot):
                won &= scores[query, setting, slot] < own
            for slot in range(true_slot + 1, scores.shape[2]):
                won &= scores[query, setting, slot] <= own
            wins[setting] += won
