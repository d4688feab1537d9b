"""Lines for the user about readings that are probably right, but worth a look."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from desrun.core.arrays import Array, Floats, Ints
from desrun.data.dataset import is_categorical
from desrun.data.reading.kinds import mostly_distinct_integers
from desrun.data.reading.labels import class_counts, label_candidates, lookalikes
from desrun.data.reading.numbers import GAPS
from desrun.data.reading.table import LABEL_NAMES, RawTable, listed

# Days as spreadsheets count them (1950 to 2039), as in 20240131, and as Unix seconds.
_DATE_RANGES = ((18_264, 51_135), (19_000_101, 20_391_231), (946e6, 2209e6))


def label_notes(labels: pd.Categorical) -> list[str]:
    """Classes that may be slips, or may mean that the label is missing."""
    notes = [
        f"{word!r} is read as a class; if it means no label, set dataset.missing={word}"
        for word in labels.categories.intersection([*GAPS, "None"])
    ]
    lone = labels.categories[class_counts(labels) == 1]
    if len(lone) and len(labels) >= 20:
        notes.append(f"only one row has the label {listed(lone)}; is it a slip?")
    return notes


def guessed_label_notes(table: RawTable, at: int, features: Iterable[int]) -> list[str]:
    """Say so if the label was picked only for being last, and which `features` could be it."""
    if table.label is not None or table.names[at].casefold() in (*LABEL_NAMES, "y"):
        return []
    return [
        f"the label is a guess: {table.column_name(at)} is taken because it is last; "
        f"dataset.target picks another{label_candidates(table, features)}"
    ]


def feature_notes(X: pd.DataFrame, labels: pd.Categorical, stated: set[str]) -> list[str]:
    """Doubts about the features. The kind of a `stated` one is the user's, and is not doubted."""
    y = labels.codes
    commonest = y == class_counts(labels).argmax()
    sample = np.concatenate([np.flatnonzero(side)[:100] for side in (commonest, ~commonest)])
    most_values = max(len(labels.categories) + 1, min(len(y) // 10, 4 * len(labels.categories)))
    doubts: dict[str, list[str]] = {}
    for name, column in X.items():
        categorical = is_categorical(column.dtype)
        values = column.array.codes if categorical else column.to_numpy()
        # The sample rules out nearly every column cheaply.
        few = len(pd.unique(values[sample])) <= most_values
        if few and _tells_label(values[sample], y[sample]) and _tells_label(values, y):
            doubt = "copies the label, so scores will be too good; dataset.drop leaves it out"
        elif name not in stated:
            doubt = _doubt_of_categories(column) if categorical else _doubt_of_numbers(values)
        else:
            continue
        if doubt:
            doubts.setdefault(doubt, []).append(str(name))
    return [f"{listed(names)}: {doubt}" for doubt, names in doubts.items()]


def _tells_label(values: Array, labels: Ints) -> bool:
    """Each of a few values goes with one class, apart from missing cells and rare slips."""
    codes, distinct = pd.factorize(values, use_na_sentinel=False)
    n_classes = int(labels.max()) + 1
    if len(distinct) > 4 * n_classes + 1:
        return False
    counts = np.bincount(codes * n_classes + labels, minlength=len(distinct) * n_classes)
    counts = counts.reshape(-1, n_classes)
    missing = pd.isna(distinct) if values.dtype.kind == "f" else distinct < 0
    if counts[missing].sum() < len(values) / 3 and len(distinct) > 2:
        counts = counts[~missing]
    wrong, wrong_without = (counts.sum() - c.sum() for c in (counts.max(1), counts.sum(0).max()))
    return bool(wrong_without >= 5 and wrong <= 0.05 * wrong_without)


def _doubt_of_categories(column: pd.Series) -> str:
    words = column.cat.categories.tolist()
    if pair := lookalikes(words):
        return f"{pair[0]!r} and {pair[1]!r} are two categories"
    return "" if words else "no values"


def _doubt_of_numbers(values: Floats) -> str:
    if np.isnan(values[0]) and np.isnan(values).all():
        return "no values"
    if _like_dates(values[:100]):
        return "used as numbers; if they are dates, name the column in dataset.drop"
    if len(values) >= 20 and mostly_distinct_integers(values):
        return (
            "whole numbers that seldom repeat, used as measurements; if they are identifiers, "
            "name the column in dataset.drop"
        )
    return ""


def _like_dates(values: Floats) -> bool:
    least, most = np.fmin.reduce(values), np.fmax.reduce(values)
    return any(low <= least and most <= high for low, high in _DATE_RANGES)
