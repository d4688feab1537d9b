"""The literals that rules are made of, and how far each holds for a row."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from desrun.core.arrays import Array, Bools, Floats, Ints, kernel

Corners = tuple[float, float, float, float]
MISSING: Corners = (np.nan, np.nan, np.nan, np.nan)


class Literal(NamedTuple):
    """A term of one column, or its complement if `negated`.

    Every term is a trapezoid: it rises from 0 to 1 between the first two corners, and falls back
    between the last two. A side with no width is a step that includes its corner, and a shoulder
    has its corners at infinity. Category number c is (c, c, c, c), and a term for several
    categories lists the rest in `also`. No value is in a term whose corners are MISSING.
    For a missing cell the literal holds to the degree `if_missing`, negated or not.
    """

    column: int
    name: str
    corners: Corners
    negated: bool = False
    also: tuple[int, ...] = ()
    if_missing: float = 0.0


@dataclass(frozen=True)
class Vocabulary:
    """Literals as parallel arrays, so that a literal is known by its position."""

    columns: Ints
    names: list[str]
    corners: Floats
    negated: Bools
    also: Floats  # Literals × the most that any lists, padded with NaN.
    if_missing: Floats

    @classmethod
    def of(cls, literals: Iterable[Literal]) -> "Vocabulary":
        listed = list(literals)
        also = np.full((len(listed), max((len(one.also) for one in listed), default=0)), np.nan)
        for position, literal in enumerate(listed):
            if literal.also:
                also[position, : len(literal.also)] = literal.also
        return cls(
            np.array([literal.column for literal in listed], dtype=np.int64),
            [literal.name for literal in listed],
            np.array([literal.corners for literal in listed], dtype=np.float64).reshape(-1, 4),
            np.array([literal.negated for literal in listed], dtype=np.bool_),
            also,
            np.array([literal.if_missing for literal in listed], dtype=np.float64),
        )

    def __len__(self) -> int:
        return len(self.names)

    def __getitem__(self, position: int) -> Literal:
        return Literal(
            int(self.columns[position]),
            self.names[position],
            tuple(self.corners[position].tolist()),
            bool(self.negated[position]),
            tuple(int(code) for code in self.also[position] if not np.isnan(code)),
            float(self.if_missing[position]),
        )

    def take(self, positions: Ints) -> "Vocabulary":
        return Vocabulary(
            self.columns[positions],
            [self.names[position] for position in positions],
            self.corners[positions],
            self.negated[positions],
            self.also[positions],
            self.if_missing[positions],
        )

    def memberships(self, values: Floats, rows: slice = slice(None)) -> Floats:
        """Literals × rows, for a run of the rows of `values` (columns × rows)."""
        start, stop, _ = rows.indices(values.shape[1])
        out = np.empty((len(self), stop - start))
        shapes = self.columns, self.corners, self.negated, self.also, self.if_missing
        _fill_memberships(np.ascontiguousarray(values), start, *shapes, out)
        return out


@kernel()
def _fill_memberships(
    values: Array,
    start: int,
    columns: Array,
    corners: Array,
    negated: Array,
    also: Array,
    if_missing: Array,
    out: Array,
) -> None:
    n_rows = out.shape[1]
    for literal in range(len(columns)):
        cells, degrees = values[columns[literal], start : start + n_rows], out[literal]
        a, b = corners[literal, 0], corners[literal, 1]
        c, d = corners[literal, 2], corners[literal, 3]
        negate, blank = negated[literal], if_missing[literal]
        for i in range(n_rows):
            x = cells[i]
            # The slope that x may lie on, chosen first so that a cell costs one division.
            height, width = (x - a, b - a) if x < b else (d - x, d - c)
            degree = 1.0 if (x >= b) & (x <= c) else height / width if height > 0 else 0.0
            degrees[i] = blank if np.isnan(x) else 1.0 - degree if negate else degree
        for code in also[literal]:
            if not np.isnan(code):
                for i in range(n_rows):
                    degrees[i] = (0.0 if negate else 1.0) if cells[i] == code else degrees[i]
