"""A table's column as numbers or as categories."""

from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from desrun.core.arrays import Array, Bools, Floats
from desrun.data.numbers import BLANKS, GAPS, NUMBER, NUMBER_GAPS, UNIT, among, matches, shared_unit
from desrun.data.table import Column, Table, Text, quoted


def as_numbers(table: Table, at: int) -> Floats:
    column, name = table.columns[at], table.names[at]
    if isinstance(column, Text):
        gaps = among(column.words, (*NUMBER_GAPS, *table.missing))
        words = column.words
        if unit_of(table, at):
            words = pc.replace_substring_regex(words, UNIT.pattern, r"\1")
        parsed = np.where(gaps, np.nan, table.style.parse(words))
        unread = np.isnan(parsed) & ~gaps & (column.counts > 0)
        if unread.any():
            row, word = column.first(unread)
            why = _why_not_a_number(words[column.codes[row]].as_py(), at)
            raise table.error(row, f"{quoted(word)} in {name!r} {why}")
        values = parsed[column.codes]
    else:
        values = np.require(column, np.float64, "W")
    if table.missing:
        values = np.where(_marked_missing(table, values), np.nan, values)
    if (infinite := np.isinf(values)).any():
        raise table.error(
            int(np.argmax(infinite)),
            f"{name!r} is infinite; mend it, or set dataset.missing={values[infinite][0]}",
        )
    return values


def unit_of(table: Table, at: int) -> str | None:
    column = table.columns[at]
    if not isinstance(column, Text):
        return None
    return shared_unit(column.words.filter(filled_words(table, column)))


def filled_words(table: Table, text: Text) -> Bools:
    """Which of the words occur, and cannot stand for a missing value."""
    return (text.counts > 0) & ~among(text.words, (*NUMBER_GAPS, *table.missing))


def as_categories(table: Table, at: int, literal: bool = False) -> pd.Categorical:
    """Sorted categories of text. If `literal`, None is one, and so is NA unless among numbers."""
    text = as_text(table.columns[at])
    gaps = gap_words(table, text, literal)
    merged = plain_integers(pc.if_else(gaps, "", text.words)).dictionary_encode()
    words, codes = merged.dictionary, merged.indices.to_numpy()
    used = np.unique(codes[(text.counts > 0) & ~gaps])
    used = used[pc.sort_indices(words.take(used)).to_numpy()]
    ranks = np.full(len(words), -1, np.min_scalar_type(-len(words) - 2))
    ranks[used] = np.arange(len(used))
    categories = pd.Index(words.take(used), dtype="str")
    return pd.Categorical.from_codes(ranks[codes].take(text.codes), categories, validate=False)


def as_text(column: Column) -> Text:
    if isinstance(column, Text):
        return column
    codes, values = pd.factorize(column, use_na_sentinel=False)
    numbers = pa.array(values, from_pandas=True)
    with suppress(pa.ArrowInvalid):  # Whole numbers are spelt without an exponent.
        numbers = numbers.cast(pa.int64())
    return Text(codes, numbers.cast(pa.string()).fill_null(""))


def gap_words(table: Table, text: Text, literal: bool) -> Bools:
    """Which of the words stand for a missing value."""
    gaps = among(text.words, (*(BLANKS if literal else GAPS), *table.missing))
    doubtful = among(text.words, NUMBER_GAPS) & ~gaps
    if literal:
        doubtful &= ~among(text.words, ["None"])
    if doubtful.any() and not table.declared:
        others = text.words.filter(~doubtful & ~gaps & (text.counts > 0))
        if len(others) > 1 and matches(others, NUMBER.pattern).all():
            return gaps | doubtful
    return gaps


def plain_integers(words: pa.Array) -> pa.Array:
    """So that 1, +1 and 1.0 are one category."""
    return pc.replace_substring_regex(words, r"^\+?(-?(?:0|[1-9][0-9]*))(?:\.0+|,00?)?$", r"\1")


def _marked_missing(table: Table, values: Array) -> Bools:
    marks = pd.to_numeric(pd.Series(table.missing), errors="coerce")
    return np.isin(values, marks.to_numpy(dtype=np.float64))


def _why_not_a_number(word: str, at: int) -> str:
    if NUMBER.fullmatch(word) and word[-1].isdigit():
        mark = "comma" if word.rfind(",") > word.rfind(".") else "point"
        return (
            f"has a {mark} that may mark decimals or thousands; if the whole file agrees, "
            f"set dataset.decimal={mark} or dataset.thousands={mark}"
        )
    return (
        "is not a number, in a column of numbers; mend it, list it in dataset.missing, "
        f"or set dataset.categorical={at + 1} or dataset.drop={at + 1}"
    )
