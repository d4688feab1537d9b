"""The rows of totals and averages that people put under a spreadsheet's table."""

import numpy as np

from desrun.data.reading.numbers import matches
from desrun.data.reading.table import RawTable, TextColumn

_CAPTION = (
    r"(?i:(?:grand |sub)?total[se]?|totaal|sum(?:me|a)?|soma|somme|gesamt|mean|average|median"
    r"|média|mittelwert|moyenne|promedio|st\.? ?dev)[.:]?"
)
_MOST = 6
_FEWEST_ABOVE = 10


def first_total(table: RawTable, label: int) -> int:
    """Where the data ends: at the closing rows that have a caption, or that add up the label."""
    end = len(table)
    while end > max(_FEWEST_ABOVE, len(table) - _MOST) and not (table.declared or table.matrix):
        if not (_has_caption(table, end - 1) or _adds_up(table, label, end)):
            break
        end -= 1
    # A town may be called Soma. Such a row has a class like any other, and sums up nothing.
    while end < len(table) and _is_like_data(table, label, end):
        end += 1
    return end


def _has_caption(table: RawTable, row: int) -> bool:
    texts = (column for column in table.columns if isinstance(column, TextColumn))
    return any(
        text.counts[code := text.codes[row]] == 1
        and matches(text.words[code : code + 1], _CAPTION)[0]
        for text in texts
    )


def _adds_up(table: RawTable, label: int, end: int) -> bool:
    labels = table.columns[label]
    if isinstance(labels, TextColumn):
        return False
    above = labels[: end - 1]
    return bool(labels[end - 1] == np.nansum(above) > 2 * np.fmax.reduce(above) > 0)


def _is_like_data(table: RawTable, label: int, row: int) -> bool:
    labels = table.columns[label]
    classes = labels.codes if isinstance(labels, TextColumn) else labels
    numbers = [c for c in table.columns if not isinstance(c, TextColumn) and np.isfinite(c[row])]
    sums_up = len(numbers) > 1 and any(
        all(np.isclose(c[row], summary(c[:row]), rtol=0.01) for c in numbers)
        for summary in (np.nansum, np.nanmean, np.nanmedian)
    )
    return classes[row] in classes[:row] and not sums_up
