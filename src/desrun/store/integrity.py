"""How much of a run's folder is as it was written.

The checksums of each fold cover its row of folds.csv, and the start of each other file up to the
end of that fold. So damage costs only the folds from the first that it touches.
"""

import csv
import io
import json
import re
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from desrun.store import layout

Checksum = list[int]
"""A file's length so far, and the CRC-32 of those bytes."""

UNREADABLE = (OSError, ValueError, LookupError, TypeError, csv.Error)


class Condition(NamedTuple):
    """The number of sound folds, and the name of the first damaged file if there is one."""

    finished: int
    damaged: str | None = None


def checksum(content: bytes, earlier: Checksum | None = None) -> Checksum:
    """The checksum of `content`, following on from the bytes that `earlier` covers."""
    length, crc = earlier or (0, 0)
    return [length + len(content), zlib.crc32(content, crc)]


def row_checksum(row: Mapping[str, str]) -> Checksum:
    """Empty cells do not count, since a later fold may add a column."""
    return checksum(json.dumps([pair for pair in row.items() if pair[1]]).encode())


def read_rows(content: bytes) -> list[dict[str, str]]:
    """The rows of a CSV file, as text."""
    return list(csv.DictReader(io.StringIO(content.decode(errors="replace"), newline="")))


def read_checksums(path: Path) -> list[dict[str, Checksum]]:
    """For each finished fold of the run at `path`, the checksums of its files."""
    return list(json.loads((path / layout.CHECKSUMS).read_bytes()))


def condition(path: Path) -> Condition:
    """Check the run at `path` against its checksums."""
    try:
        while True:
            folds = read_checksums(path)
            found = _compare(path, folds)
            # Another process may have restarted the run between the two readings.
            if not found.damaged or folds == read_checksums(path):
                return found
    except (*UNREADABLE, AttributeError):
        return Condition(0, layout.CHECKSUMS)


def format_1_condition(path: Path) -> Condition:
    """Format 1 has no checksums, but its files must end whole and agree on the test rows."""
    contents = {name: _content(path / name) for name in (layout.FOLDS, layout.PREDICTIONS)}
    contents |= {name: _content(path / name) for name in layout.DETAILS if (path / name).exists()}
    if not (path / layout.FOLDS).exists():
        return Condition(0)
    for name, content in contents.items():
        if not content.endswith(b"\n"):
            return Condition(0, name)
    folds = read_rows(contents[layout.FOLDS])
    lines = re.sub(rb'"[^"]*"', b"", contents[layout.PREDICTIONS])  # A label may hold a line break.
    tested = [lines.count(f"\n{row.get('fold')},".encode()) for row in folds]
    if list(map(str, tested)) != [row.get("n_test") for row in folds]:
        return Condition(0, layout.PREDICTIONS)
    return Condition(len(folds))


def _compare(path: Path, folds: list[dict[str, Checksum]]) -> Condition:
    contents = {name: _content(path / name) for name in (layout.FOLDS, *layout.DETAILS)}
    try:
        rows = read_rows(contents[layout.FOLDS])
    except csv.Error:
        return Condition(0, layout.FOLDS)
    checked: dict[str, Checksum] = {}
    for fold, expected in enumerate(folds):
        for name, wanted in expected.items():
            if name == layout.FOLDS:
                found = row_checksum(rows[fold]) if fold < len(rows) else None
            elif name in layout.DETAILS:
                start = checked.get(name, [0])[0]
                found = checksum(contents[name][start : wanted[0]], checked.get(name))
                checked[name] = found
            else:
                found = checksum(_content(path / Path(name).name))
            if found != wanted:
                return Condition(fold, name)
    return Condition(len(folds))


def _content(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except FileNotFoundError:
        return b""
