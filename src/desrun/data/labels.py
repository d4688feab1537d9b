"""Which column is the label, and whether its values can be classes."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
import pyarrow as pa

from desrun.core.arrays import Array, Ints
from desrun.core.errors import InputError
from desrun.data import limits
from desrun.data.cells import as_categories, as_text
from desrun.data.kinds import holds_dates, names_prose
from desrun.data.numbers import GAPS, NUMBER, matches
from desrun.data.table import LABEL_NAMES, Table, folded, quoted

_INTEGER = r"0|-?[1-9][0-9]{0,17}"


def find_label(table: Table, taken: set[int]) -> int:
    """The format's own label, else the column named as one, else the last that is not `taken`."""
    if table.label == len(table.names):
        raise InputError(f"{table.origin} has no labels; add an array y, or set dataset.target")
    if table.label is not None:
        return table.label
    free = [at for at in range(len(table.names)) if at not in taken]
    named = [table.names[at] for at in free if table.names[at].casefold() in LABEL_NAMES]
    if len(named) > 1:
        raise InputError(f"{table.origin}: any of {named} may be the label; set dataset.target")
    if not free:
        raise InputError(f"{table.origin} has no column left to be the label")
    if not named and names_prose(table.names[free[-1]]):
        raise InputError(
            f"{table.origin}: the last column, {table.names[free[-1]]!r}, is hardly the label; "
            f"set dataset.target to the column of classes{_candidates(table, free[-1])}"
        )
    return table.names.index(named[0]) if named else free[-1]


def read_labels(table: Table, at: int) -> pd.Categorical:
    labels = as_categories(table, at, literal=True)
    names = labels.categories
    if not table.named and names.str.endswith(".").all():  # UCI's full stop at the end of a row.
        return labels.rename_categories(names.str.removesuffix("."))
    return labels


def label_array(labels: pd.Categorical) -> Array:
    names = np.array(labels.categories, dtype=str)
    whole = matches(pa.array(names.tolist(), pa.string()), _INTEGER).all()
    return np.asarray((names.astype(np.int64) if whole else names).take(labels.codes))


def class_counts(labels: pd.Categorical) -> Ints:
    return np.bincount(labels.codes + 1, minlength=len(labels.categories) + 1)[1:]


def check_labels(table: Table, at: int, labels: pd.Categorical, trusted: bool) -> None:
    """`trusted`: the file or the user says that these are classes, whatever they look like."""
    fault = _fault(table, at, labels, trusted)
    if fault:
        insist = f", or dataset.categorical={at + 1} if they are classes"
        raise InputError(
            f"{table.origin}: the label column {table.names[at]!r} {fault}; "
            f"set dataset.target to the column of classes{_candidates(table, at)}"
            + insist
            * (len(labels.categories) > 1)
        )
    check_size(table, at, labels)
    if not trusted:
        check_spelling(table, at, labels, labels.categories)


def check_size(table: Table, at: int, labels: pd.Categorical) -> None:
    what = f"{table.origin}: the label column {table.names[at]!r}"
    limits.check(what, len(labels.categories), "classes", limits.CLASSES)
    longest = int(labels.categories.str.len().max())
    limits.check(what, longest, "characters in one label", limits.LABEL_LENGTH)


def check_spelling(table: Table, at: int, labels: pd.Categorical, classes: pd.Index) -> None:
    """Refuse a label that is more likely a slip than a class beside the known `classes`."""
    names = labels.categories
    counts = pd.Series(class_counts(labels), names)
    slips = {}
    if pair := lookalikes([*classes.difference(names), *counts.sort_values().index[::-1]]):
        slips[pair[1]] = f"is nearly the class {quoted(pair[0])} (mind case and spacing)"
    if table.named and 0 < counts.get(table.names[at], 0) <= counts.sum() / 10:
        slips[table.names[at]] = "repeats the header"
    words = counts[[not NUMBER.fullmatch(name) for name in names]]
    if len(names) - len(words) > 1 and words.sum() <= max(1, counts.sum() / 200):
        slips |= dict.fromkeys(words.index.difference(GAPS), "is not a number, as the others are")
    for word, cause in slips.items():
        raise table.error(
            int(np.argmax(labels == word)),
            f"the label {quoted(word)} {cause}; mend it, or set dataset.categorical={at + 1} if "
            "it is a class of its own",
        )


def lookalikes(words: Iterable[str]) -> tuple[str, str] | None:
    """Two words that differ only in case, spacing or a full stop."""
    seen: dict[str, str] = {}
    for word in words:
        if (first := seen.setdefault(folded(word), word)) != word:
            return first, word
    return None


def _fault(table: Table, at: int, labels: pd.Categorical, trusted: bool) -> str | None:
    words = pa.array(labels.categories, pa.string())
    counts = class_counts(labels)
    if len(words) == 0:
        return "is empty"
    if len(words) == 1:
        return f"is constant (always {quoted(words[0].as_py())})"
    if trusted:
        return None
    if holds_dates(table, as_text(table.columns[at])):
        return "holds dates"
    spread = f"{len(words)} different values in {counts.sum()} rows"
    numbers, integers = matches(words, NUMBER.pattern), matches(words, _INTEGER)
    fractions = numbers & ~matches(words, "[0-9]+") & ~integers
    if numbers.mean() > 0.8 and fractions.any():
        return f"is continuous ({spread}, such as {words.filter(fractions)[0].as_py()})"
    scattered = len(words) > max(5, counts.sum() / 2)
    called_label = table.names[at].casefold() in ("class", "label")
    if not integers.all():
        loners = len(words) > 20 and np.median(counts) == 1 and not called_label
        return f"looks like an identifier or free text ({spread})" if scattered or loners else None
    # Classes are seldom many and numbered from above 1, or many with a tail of lone rows.
    tailed = len(words) > 20 and np.quantile(counts, 0.1) <= 2
    many = len(words) > min(30, max(10, counts.sum() / 10))
    offset = many and np.array(words.cast(pa.int64())).min() > 1
    if scattered or (not called_label and (tailed or offset)):
        return f"is continuous ({spread})"
    return None


def _candidates(table: Table, label: int) -> str:
    found = [
        table.names[at]
        for at in range(min(len(table.names), 200))
        if at != label and 2 <= np.count_nonzero(as_text(table.columns[at]).counts) <= _few(table)
    ]
    return f" (perhaps {', '.join(map(quoted, found[:3]))})" if found else ""


def _few(table: Table) -> int:
    return min(30, len(table) // 4)
