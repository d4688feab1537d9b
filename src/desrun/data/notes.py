"""Lines for the user about readings that are probably right, but worth a look."""

import numpy as np
import pandas as pd

from desrun.core.arrays import Floats
from desrun.data.dataset import is_categorical
from desrun.data.kinds import mostly_distinct_integers, names_individuals
from desrun.data.labels import class_counts, lookalikes
from desrun.data.numbers import GAPS
from desrun.data.table import Table, listed

# Days as spreadsheets count them (1950 to 2039), as in 20240131, and as Unix seconds.
_DATE_RANGES = ((18_264, 51_135), (19_000_101, 20_391_231), (946e6, 2209e6))


def label_notes(table: Table, at: int, labels: pd.Categorical, guessed: bool) -> list[str]:
    notes = [
        f"{word!r} is read as a class; if it means no label, set dataset.missing={word}"
        for word in labels.categories.intersection([*GAPS, "None"])
    ]
    lone = labels.categories[class_counts(labels) == 1]
    if len(lone) and len(labels) >= 20:
        notes.append(f"only one row has the label {listed(lone)}; is it a slip?")
    if guessed and table.label is None and not table.named:
        notes.append(
            f"the last column ({at + 1}) is taken as the label; dataset.target picks another"
        )
    return notes


def feature_notes(X: pd.DataFrame) -> list[str]:
    """`X` holds the features whose kind the user has left to be detected."""
    doubts: dict[str, list[str]] = {}
    for name, column in X.items():
        if doubt := _doubt(str(name), column):
            doubts.setdefault(doubt, []).append(str(name))
    return [f"{listed(names)}: {doubt}" for doubt, names in doubts.items()]


def _doubt(name: str, column: pd.Series) -> str | None:
    if pd.isna(column.array[0]) and column.isna().all():
        return "no values"
    if names_individuals(name) and column.nunique() >= 10:
        return "used as a feature; if it says whose row it is, name it in dataset.groups"
    if is_categorical(column.dtype):
        pair = lookalikes(column.cat.categories)
        return pair and f"{pair[0]!r} and {pair[1]!r} are two categories"
    values = column.to_numpy()
    if _like_dates(values[:100]):
        return "used as numbers; if they are dates, name the column in dataset.drop"
    if len(values) >= 20 and mostly_distinct_integers(values):
        return (
            "whole numbers that seldom repeat, used as measurements; if they are identifiers, "
            "name the column in dataset.drop"
        )
    return None


def _like_dates(values: Floats) -> bool:
    least, most = np.fmin.reduce(values), np.fmax.reduce(values)
    return any(low <= least and most <= high for low, high in _DATE_RANGES)
