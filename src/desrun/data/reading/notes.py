"""Lines for the user about readings that are probably right, but worth a look."""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np
import pandas as pd

from desrun.core.arrays import Array, Ints
from desrun.data.dataset import is_categorical
from desrun.data.reading.kinds import mostly_distinct_integers
from desrun.data.reading.labels import class_counts, label_candidates, lookalikes
from desrun.data.reading.numbers import GAPS
from desrun.data.reading.table import LABEL_NAMES, RawTable, listed

# Days as spreadsheets count them (1950 to 2039), as in 20240131, and as Unix seconds.
_DATE_RANGES = ((18_264, 51_135), (19_000_101, 20_391_231), (946e6, 2209e6))
_COPIES_LABEL = "copies the label, so scores will be too good; dataset.drop leaves it out"
_IF_SO = "name the column in dataset.drop"


def label_notes(labels: pd.Categorical) -> list[str]:
    """Classes that may be slips, or may mean that the label is missing."""
    notes = [
        f"{word!r} is read as a class; if it means no label, set dataset.missing={word}"
        for word in labels.categories.intersection([*GAPS, "None"])
    ]
    lone = labels.categories[class_counts(labels) == 1]
    if len(lone) and len(labels) >= 20:
        notes.append(f"only one row has the label {listed(lone)}; is it a typing mistake?")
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
    most = max(len(labels.categories) + 1, min(len(y) // 10, 4 * len(labels.categories) + 1))
    doubts = defaultdict(list)
    for name, column in X.items():
        values = column.array.codes if is_categorical(column.dtype) else column.to_numpy()
        # The sample rules out nearly every column cheaply.
        if _tells_label(values[sample], y[sample], most) and _tells_label(values, y, most):
            doubts[_COPIES_LABEL].append(str(name))
        elif name not in stated and (doubt := _doubt(column, values)):
            doubts[doubt].append(str(name))
    return [f"{listed(names)}: {doubt}" for doubt, names in doubts.items()]


def _tells_label(values: Array, labels: Ints, most_values: int) -> bool:
    """Each of a few values goes with one class, apart from missing cells and rare slips."""
    codes, distinct = pd.factorize(values, use_na_sentinel=False)
    if len(distinct) > most_values:
        return False
    n_classes = int(labels.max()) + 1
    counts = np.bincount(codes * n_classes + labels, minlength=len(distinct) * n_classes)
    counts = counts.reshape(-1, n_classes)
    missing = pd.isna(distinct) if values.dtype.kind == "f" else distinct < 0
    if counts[missing].sum() < len(values) / 3 and len(distinct) > 2:
        counts = counts[~missing]
    wrong, wrong_without = (counts.sum() - c.sum() for c in (counts.max(1), counts.sum(0).max()))
    return bool(wrong_without >= 5 and wrong <= 0.05 * wrong_without)


def _doubt(column: pd.Series, values: Array) -> str | None:
    if pd.isna(column.iat[0]) and not column.count():
        return "no values"
    if is_categorical(column.dtype):
        pair = lookalikes(column.cat.categories.tolist())
        return pair and f"{pair[0]!r} and {pair[1]!r} are two categories"
    least, most = np.fmin.reduce(values[:100]), np.fmax.reduce(values[:100])
    if any(low <= least and most <= high for low, high in _DATE_RANGES):
        return f"used as numbers; if they are dates, {_IF_SO}"
    if len(values) >= 20 and mostly_distinct_integers(values):
        return f"whole numbers that seldom repeat, used as measurements; if identifiers, {_IF_SO}"
    return None
