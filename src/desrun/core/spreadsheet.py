"""CSV output in which users' text stays text when a spreadsheet opens it."""

import re
from pathlib import Path
from typing import IO, Any

import pandas as pd

_FORMULA = re.compile(r"'*[=+\-@\t\r]")
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")


def as_text(cell: Any) -> Any:
    """Put an apostrophe before text that would be run as a formula."""
    risky = isinstance(cell, str) and _FORMULA.match(cell) and not _NUMBER.fullmatch(cell)
    return f"'{cell}" if risky else cell


def read_text(cell: str) -> str:
    """Undo `as_text`."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def for_a_spreadsheet(frame: pd.DataFrame) -> pd.DataFrame:
    """`frame` with `as_text` applied to its cells and its headings."""
    safe = frame.copy(deep=False)
    for position, (_, column) in enumerate(frame.items()):
        if not pd.api.types.is_numeric_dtype(column):
            # Searching them all at once leaves few cells for Python to look at.
            is_suspect = column.astype("str").str.match(_FORMULA.pattern).to_numpy()
            if is_suspect.any():
                cells = column.to_numpy(object, copy=True)
                cells[is_suspect] = [as_text(cell) for cell in cells[is_suspect]]
                safe.isetitem(position, cells)
    return safe.rename(columns=as_text)


def write_csv(frame: pd.DataFrame, target: Path | IO[str], **options: Any) -> None:
    """Write `frame`, safe for a spreadsheet, with the `options` of `DataFrame.to_csv`."""
    for_a_spreadsheet(frame).to_csv(target, index=False, lineterminator="\n", **options)
