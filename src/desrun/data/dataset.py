"""A labelled table in memory, as every reader returns it."""

import hashlib
import json
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from desrun.core.arrays import Array, Ints


class Split(NamedTuple):
    """Row positions. `selection` is a selection set that the source gives, apart from `train`."""

    train: Ints
    test: Ints
    selection: Ints | None = None


@dataclass(frozen=True)
class Layout:
    """How a file's columns were laid out, so that a like file can be read the same way."""

    columns: tuple[str, ...] = ()
    named: bool = True
    decimal: str | None = None
    thousands: str | None = None
    missing: tuple[str, ...] = ()
    literal: tuple[str, ...] = ()  # Columns in which a word such as NA is a category.
    percent: tuple[str, ...] = ()  # Columns whose numbers have a percent sign.


@dataclass(frozen=True, eq=False)
class Dataset:
    """Unscaled features `X` (float64 or category columns, NaN if missing) and labels `y`.

    `unused` maps the text and date attributes that a file declares to their missing cells. They
    count among the file's features, but no method can use them, so they are not in `X`.
    """

    name: str
    X: pd.DataFrame
    y: Array
    target: str = "class"
    groups: Ints | None = None
    splits: tuple[Split, ...] = ()
    notes: tuple[str, ...] = ()
    layout: Layout = field(default_factory=Layout)
    unused: dict[str, int] = field(default_factory=dict)

    @property
    def n_features(self) -> int:
        return int(self.X.shape[1]) + len(self.unused)

    @cached_property
    def n_missing(self) -> int:
        return int(self.X.isna().to_numpy().sum()) + sum(self.unused.values())

    @cached_property
    def checksum(self) -> str:
        """SHA-256 of the values, labels, groups and splits; not of names, nor the file's format."""
        digest = hashlib.sha256(repr(self.X.shape).encode())
        for _, column in self.X.items():
            if is_categorical(column.dtype):
                digest.update(_coded(column))
            else:  # One bit pattern for NaN, and one for zero.
                values = column.to_numpy(dtype="<f8")
                digest.update(np.where(np.isnan(values), np.nan, values + 0.0).tobytes())
        digest.update(_coded(self.y))
        digest.update(b"" if self.groups is None else _coded(self.groups))
        for split in self.splits:
            for rows in split:
                positions = np.asarray(() if rows is None else rows, dtype="<i8")
                digest.update(b"%d:" % len(positions) + positions.tobytes())
        return digest.hexdigest()

    def describe(self) -> list[str]:
        """What was read, as lines to show before a run."""
        categorical = sum(map(is_categorical, self.X.dtypes))
        counts = pd.Series(self.y).value_counts().sort_index()
        shown = ", ".join(
            f"{label if str(label).isprintable() else repr(label)}: {count}"
            for label, count in counts.iloc[:_CLASSES_SHOWN].items()
        )
        unused = f", {len(self.unused)} not used" * bool(self.unused)
        more = f", and {len(counts) - _CLASSES_SHOWN} more" * (len(counts) > _CLASSES_SHOWN)
        groups = "" if self.groups is None else f" in {len(np.unique(self.groups))} groups"
        return [
            f"{self.name}: {len(self.X)} rows{groups}, {self.n_features} features "
            f"({self.X.shape[1] - categorical} numeric, {categorical} categorical{unused}), "
            f"{self.n_missing} missing cells",
            f"label {self.target!r}: {len(counts)} classes ({shown}{more})",
            *self.notes,
        ]


_CLASSES_SHOWN = 30


def is_categorical(dtype: object) -> bool:
    return isinstance(dtype, pd.CategoricalDtype)


def _coded(values: pd.Series | Array) -> bytes:
    codes, distinct = pd.factorize(values)
    return json.dumps(list(map(str, distinct))).encode() + bytes(codes.astype("<i4"))
