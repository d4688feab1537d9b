"""The column that puts rows in order of time: numbers, or dates that can be read one way only."""

import warnings

import numpy as np
import pandas as pd

from desrun.core.arrays import Floats
from desrun.core.errors import InputError
from desrun.data.reading.cells import filled_words
from desrun.data.reading.numbers import NUMBER, matches
from desrun.data.reading.table import RawTable, TextColumn, quoted

_YEAR_LAST = r"^(\d\d?)([-/. ])(\d\d?)[-/. ](\d{4})\b"


def holds_numbers(table: RawTable, at: int) -> bool:
    """Whether most of a column's values are numbers."""
    column = table.columns[at]
    if not isinstance(column, TextColumn):
        return True
    words = column.words.filter(filled_words(table, column))
    return bool(2 * matches(words, NUMBER.pattern).sum() >= len(words))


def as_seconds(dates: pd.Categorical, name: str, time_format: str | None) -> Floats:
    """Seconds since 1970 for each row of the column `name`. With no time zone, UTC is assumed."""
    words = dates.categories
    spelt = words if time_format else _year_first(words, name)
    try:
        with warnings.catch_warnings(action="ignore"):
            parsed = pd.to_datetime(
                spelt, format=str(time_format or "mixed"), utc=True, errors="coerce"
            )
    except ValueError as error:
        raise InputError(f"dataset.time_format={time_format!r} is not valid: {error}") from None
    if parsed.hasnans:
        raise InputError(
            f"{quoted(words[parsed.isna()][0])} in {name!r} cannot be read as a date; mend it, or "
            "say how dates are written, as in dataset.time_format=%d/%m/%y"
        )
    seconds = (parsed - pd.Timestamp(0, unit="s", tz="UTC")).total_seconds()
    return np.asarray(seconds.to_numpy()[dates.codes])


def _year_first(words: pd.Index, name: str) -> pd.Index:
    """Reorder dates such as 31/01/2024. One with no full year is emptied: it has many readings."""
    parts = words.str.extract(_YEAR_LAST).dropna()
    first, second = parts[0].astype(int), parts[2].astype(int)
    day_first, month_first = (first > 12).any(), (second > 12).any()
    if day_first == month_first and (first != second).any():
        row = (first != second).idxmax()
        formats = [parts[1][row].join([*order, "%Y"]) for order in (("%d", "%m"), ("%m", "%d"))]
        if day_first:
            raise InputError(f"{name!r} has dates with the day first and with the month first")
        raise InputError(
            f"{quoted(words[row])} in {name!r} may have the day or the month first; set "
            f"dataset.time_format={formats[0]} or dataset.time_format={formats[1]}"
        )
    order = r"\4-\3-\1" if day_first else r"\4-\1-\3"
    return words.str.replace(_YEAR_LAST, order, regex=True).where(words.str.contains(r"\d{4}"), "")
