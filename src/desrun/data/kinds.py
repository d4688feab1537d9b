"""What a column holds, where the user has not said: numbers, categories, or nothing to learn."""

import re
from typing import Literal

import numpy as np
import pandas as pd

from desrun.core.arrays import Floats
from desrun.data.cells import as_numbers, filled_words, unit_of
from desrun.data.numbers import NUMBER, matches
from desrun.data.table import Table, Text

Kind = Literal["numeric", "categorical", "identifier", "date", "text"]

_MOST_CATEGORIES = 1_000
_SAMPLED_WORDS = 2_000
_IDENTIFIER_NAME = re.compile(r"(^|.* )(id|uuid|guid|identifier|rowid|userid)|id .*")
# These name an identifier only if nearly every row has a value of its own.
_SERIAL_NAME = re.compile(
    r"(^|.* )(no|nr|num|number|code|key|serial|ref|reference)|unnamed.*|\w*(?<!ac|ip|lu)id|"
    r"|index|idx|row|case|record|sample|patient|subject|participant|customer|account|mrn|phone"
)
_INDIVIDUAL_NAME = re.compile(
    r"name|patient|subject|participant|customer|client|person|user|student|writer|speaker"
)
_DATE_NAME = re.compile(r"(^|.* )(date|datetime|timestamp|dob)|date of .*|(created|updated) at")
_TEXT_NAME = re.compile(
    r"(comment|remark)s?|notes|description|e ?mail|((first|last|full) |sur)name"
)
_MONTH = r"(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_TIME = r"\d\d?:\d\d(?::\d\d)?(?:[.,]\d+)? ?(?i:[ap]m|z|utc|[-+][\d:]+)?"
_DAY = (
    r"\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/]\d\d?[-/]\d\d(?:\d\d)?|\d\d?\.\d\d?\.\d{4}|\d\d\.\d\d\.\d\d"
    rf"|(?:19|20)\d\d-[01]\d|(?:\d\d?[-/ ])?{_MONTH}[-/ ]\d\d(?:\d\d)?|{_MONTH} \d\d?,? \d{{4}}"
)
_DATE = rf"(?:{_DAY})(?:[T ]{_TIME})?|{_TIME}"
# Numbers in all but form: $5, (5), <5, 5 kg.
_AMOUNT = rf"[-(<>]?(?:R?\$|[€£¥])? ?{NUMBER.pattern}(?: ?[%€$£]| \pL{{1,5}})?\)?"


def kind_of(table: Table, at: int) -> Kind:
    column, declared = table.columns[at], table.declared.get(at)
    if declared == "date":
        return "date"
    name = _spaced(table.names[at])
    if _IDENTIFIER_NAME.fullmatch(name) and not _is_measurement(table, at):
        return "identifier"
    if declared == "nominal":
        assert isinstance(column, Text)
        return (
            "identifier" if 20 < np.count_nonzero(column.counts) == len(column) else "categorical"
        )
    if declared != "string" and unit_of(table, at):
        return "numeric"
    if not (declared or table.matrix) and is_empty(table, at):
        return "categorical"  # Whatever a later file holds here can be read as such.
    if isinstance(column, Text) and declared != "numeric":
        kind = _kind_of_text(table, column, numbers=declared != "string")
        if kind != "numeric":
            return "text" if _TEXT_NAME.fullmatch(name) and kind == "categorical" else kind
    if table.matrix:
        return "numeric"
    if _DATE_NAME.fullmatch(name):
        return "date"
    return "identifier" if _is_serial(table, at, name) else "numeric"


def is_empty(table: Table, at: int) -> bool:
    column = table.columns[at]
    if isinstance(column, Text):
        return not filled_words(table, column).any()
    return bool(np.isnan(column[0]) and np.isnan(column).all())


def holds_dates(table: Table, text: Text) -> bool:
    words = text.words.filter(filled_words(table, text))[:_SAMPLED_WORDS]
    return len(words) > 0 and bool(matches(words, _DATE).mean() > 0.8)


def names_prose(name: str) -> bool:
    return bool(_TEXT_NAME.fullmatch(_spaced(name)))


def names_individuals(name: str) -> bool:
    return bool(_INDIVIDUAL_NAME.fullmatch(_spaced(name)))


def mostly_distinct_integers(values: Floats) -> bool:
    for part in (values[:100], values):  # Most columns show what they are at the top.
        if (part != np.floor(part)).any() or len(pd.unique(part)) <= 0.8 * len(part):
            return False
    return len(values) >= 5


def _spaced(name: str) -> str:
    """patientID, Patient_Id and "patient id" alike."""
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))).lower()


def _is_measurement(table: Table, at: int) -> bool:
    column = table.columns[at]
    return not isinstance(column, Text) and bool((column % 1 > 0).any())


def _kind_of_text(table: Table, text: Text, numbers: bool) -> Kind:
    """A column of numbers with a stray word is numeric, so that the word gets reported."""
    used = filled_words(table, text)
    words, counts = text.words.filter(used), text.counts[used]
    distinct, rows = len(words), int(counts.sum())
    if not distinct:
        return "numeric" if numbers else "categorical"
    if holds_dates(table, text):
        return "date"
    sample, weights = words[:_SAMPLED_WORDS], counts[:_SAMPLED_WORDS]
    if numbers:
        numeric = matches(sample, NUMBER.pattern)
        n_numbers, n_words = int(numeric.sum()), int((~numeric).sum())
        word_rows, all_rows = int(weights[~numeric].sum()), int(weights.sum())
        # Levels such as 2, 4, more; 0 to 4, 5+; or 2 to 10, J, Q, K.
        graded = n_numbers <= 3 or n_words >= 3 or matches(sample, "[0-9].*").all()
        few_levels = graded and n_numbers <= 10 and word_rows >= max(3, 0.05 * all_rows)
        codes = n_words > 10 and word_rows > 0.1 * all_rows  # 1601, A/5 21171, PC 17599
        if n_numbers and not (few_levels or codes):
            return "numeric"
        if distinct > 10 and matches(sample, _AMOUNT).all():
            return "numeric"
    phrases = matches(sample, r"(?s).*\s.*").mean() > 0.5
    if rows >= 8 and distinct > 0.9 * rows:
        return "text" if phrases else "identifier"
    sentences = matches(sample, r"(?s)(?:\S+\s+){4}.*").mean() > 0.5 and 2 * distinct > rows
    many = distinct > _MOST_CATEGORIES or distinct > max(20, 0.4 * rows)
    return "text" if sentences or many else "categorical"


def _is_serial(table: Table, at: int, name: str) -> bool:
    """Whole numbers that nearly never repeat, and whose name, order or place marks them out."""
    values = as_numbers(table, at)
    if not mostly_distinct_integers(values):
        return False
    if table.named and _SERIAL_NAME.fullmatch(name):
        return True
    if len(values) < 10:
        return False
    column = table.columns[at]
    padded = isinstance(column, Text) and matches(column.words, "0[0-9]{3,}").any()
    if padded or (np.diff(np.sort(values)) == 1).all():
        return True
    if at > 0:
        return False
    rising = len(values) >= 20 and bool((np.diff(values) > 0).all())
    long_codes = not table.named and bool(np.median(values) >= 100_000)
    return rising or long_codes
