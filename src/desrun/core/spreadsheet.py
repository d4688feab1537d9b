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


def write_csv(frame: pd.DataFrame, target: Path | IO[str], **options: Any) -> None:
    safe = frame.copy(deep=False)
    for position, (_, column) in enumerate(frame.items()):
        if not pd.api.types.is_numeric_dtype(column):
            risky = {cell: as_text(cell) for cell in column.unique() if as_text(cell) is not cell}
            if risky:
                safe.isetitem(position, column.astype(object).replace(risky))
    safe.rename(columns=as_text).to_csv(target, index=False, lineterminator="\n", **options)
