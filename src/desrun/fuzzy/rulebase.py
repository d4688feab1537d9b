"""A set of weighted rules, and inference with it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from desrun.core.arrays import Array, Floats, Ints, kernel
from desrun.core.parallel import chunks, thread_map
from desrun.fuzzy.vocabulary import Vocabulary

_CHUNK_CELLS = 1 << 18
_BLOCK = 64


def pad_premises(premises: Iterable[Sequence[int]]) -> Ints:
    """Rules × conditions: positions in a vocabulary, with -1 after a premise's last."""
    listed = list(premises)
    padded = np.full((len(listed), max(map(len, listed), default=1)), -1, dtype=np.int64)
    for row, premise in zip(padded, listed, strict=True):
        row[: len(premise)] = premise
    return padded


@dataclass(frozen=True)
class RuleBase:
    """Rule r says: IF all of `premises[r]` THEN `classes[r]`, with `weights[r]`.

    It fires as the product of its literals, and its strength is weight × firing. A class scores
    the sum of its rules' strengths plus its intercept, or their maximum, as `aggregation` says.
    """

    vocabulary: Vocabulary
    premises: Ints
    classes: Ints
    weights: Floats
    intercepts: Floats
    aggregation: str = "sum"

    def __len__(self) -> int:
        return len(self.classes)

    def scores(self, values: Floats, n_jobs: int | None = 1) -> Floats:
        """Rows × classes, from `values` (columns × rows)."""
        scores = np.empty((values.shape[1], len(self.intercepts)))

        def score(rows: slice) -> None:
            gathered = self._gather(values, rows, self.classes, self.weights, scores.shape[1])
            scores[rows] = gathered.T + self.intercepts

        thread_map(score, self.row_chunks(len(scores), scores.shape[1]), n_jobs)
        return scores

    def firing(self, values: Floats, rows: slice = slice(None)) -> Floats:
        """Rules × rows. Take many rows by `row_chunks(n_rows, len(self))`."""
        return self._gather(values, rows, np.arange(len(self)), np.ones(len(self)), len(self))

    def class_firing(self, values: Floats, labels: Ints, weights: Floats | None = None) -> Floats:
        """Rules × classes: each rule's firing, summed over the (weighted) rows of each class."""
        totals = np.zeros((len(self), len(self.intercepts)))
        for rows in self.row_chunks(len(labels), len(self)):
            indicator = np.zeros((rows.stop - rows.start, totals.shape[1]))
            indicator[np.arange(len(indicator)), labels[rows]] = (
                1 if weights is None else weights[rows]
            )
            totals += self.firing(values, rows) @ indicator
        return totals

    def row_chunks(self, n_rows: int, n_outputs: int) -> list[slice]:
        """Runs of rows whose memberships and outputs fit in the processor's cache."""
        return chunks(n_rows, max(_BLOCK, _CHUNK_CELLS // (len(self._used[0]) + n_outputs + 1)))

    @cached_property
    def _used(self) -> tuple[Vocabulary, Ints]:
        """The literals that some rule mentions, and the premises as positions among those."""
        used = np.unique(self.premises[self.premises >= 0])
        premises = np.where(self.premises >= 0, np.searchsorted(used, self.premises), -1)
        return self.vocabulary.take(used), premises

    def _gather(
        self, values: Floats, rows: slice, slots: Ints, weights: Floats, n_slots: int
    ) -> Floats:
        vocabulary, premises = self._used
        memberships, by_max = vocabulary.memberships(values, rows), self.aggregation == "max"
        return gather_strengths(memberships, premises, slots, weights, n_slots, by_max)


def gather_strengths(
    memberships: Floats,
    premises: Ints,
    slots: Ints,
    weights: Floats,
    n_slots: int,
    by_max: bool = False,
) -> Floats:
    """Slots × rows: the sum, or the maximum, of the strengths of the rules sent to each slot."""
    out = np.zeros((n_slots, memberships.shape[1]))
    rules = np.ascontiguousarray(premises), slots.astype(np.int64), weights.astype(np.float64)
    _gather_strengths(memberships, *rules, by_max, out)
    return out


@kernel()
def _gather_strengths(
    memberships: Array, premises: Array, slots: Array, weights: Array, by_max: bool, out: Array
) -> None:
    n_literals, n_rows = memberships.shape
    # One bit for each row of a block, set where the literal holds at all. Long rules seldom
    # fire, and the bits rule out a whole block at once.
    holds = np.empty(n_literals, dtype=np.int64)
    strength = np.empty(_BLOCK)
    for start in range(0, n_rows, _BLOCK):
        size = min(_BLOCK, n_rows - start)
        for literal in range(n_literals):
            degrees, bits = memberships[literal, start : start + size], 0
            for i in range(size):
                bits |= (1 if degrees[i] > 0 else 0) << i
            holds[literal] = bits
        for rule in range(len(premises)):
            fires, length = -1, 0
            while fires != 0 and length < premises.shape[1] and premises[rule, length] >= 0:
                fires &= holds[premises[rule, length]]
                length += 1
            if fires == 0:
                continue
            for i in range(size):
                strength[i] = weights[rule]
            for position in range(length):
                degrees = memberships[premises[rule, position], start : start + size]
                for i in range(size):
                    strength[i] *= degrees[i]
            total = out[slots[rule], start : start + size]
            for i in range(size):
                total[i] = max(total[i], strength[i]) if by_max else total[i] + strength[i]
