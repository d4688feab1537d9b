"""A user's file as a Dataset: the label, the features, and what is left out and why."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from desrun.core.errors import InputError
from desrun.data import limits
from desrun.data.cells import as_categories, as_text, gap_words, unit_of
from desrun.data.dataset import Dataset, Layout
from desrun.data.formats import read_table
from desrun.data.kinds import Kind, is_empty, kind_of
from desrun.data.labels import (
    check_labels,
    check_size,
    check_spelling,
    label_array,
    read_labels,
)
from desrun.data.notes import feature_notes, label_notes
from desrun.data.options import Options, several
from desrun.data.partitions import find_parts, join
from desrun.data.roles import Roles, find_roles
from desrun.data.schema import Schema
from desrun.data.source import Source
from desrun.data.table import Table, Text, quoted
from desrun.data.totals import first_total

_WHY_UNUSED = {
    "identifier": "looks like an identifier",
    "date": "holds dates or times",
    "text": "looks like free text, or has too many different values",
}


def read_dataset(
    path: str | Path,
    *,
    test_path: str | Path | None = None,
    target: str | int | None = None,
    drop: Any = (),
    groups: str | int | None = None,
    categorical: Any = (),
    numeric: Any = (),
    alone: bool = False,
    **format_options: Any,
) -> Dataset:
    """Read a labelled table. Columns are given by name, or by number counted from 1.

    With `test_path`, or KEEL partitions beside `path`, all parts are read and `splits` is set,
    unless `alone`. The first training part alone decides what each column is.
    """
    if not path:
        raise InputError("dataset=file needs dataset.path, the file to read")
    options = Options.checked(**format_options)
    options = replace(options, verbatim=(*several(categorical), *several(groups)))
    source = Source(Path(str(path)).expanduser(), options.member)
    pairs, notes = ([], []) if alone or test_path else find_parts(source)
    if test_path and not alone:
        pairs = [(source, Source(Path(str(test_path)).expanduser()))]
        if pairs[0][1].path.resolve() == source.path.resolve():
            raise InputError("dataset.test_path is the training file itself")
    first, *others = [part for pair in pairs for part in pair] or [source]

    table = read_table(first, options)
    notes += table.notes
    roles = find_roles(table, target, drop, groups, categorical, numeric)
    table = _without_totals(table, roles.label, notes)
    labels = read_labels(table, roles.label)
    trusted = roles.label in roles.categorical or table.declared.get(roles.label) == "nominal"
    check_labels(table, roles.label, labels, trusted)
    notes += label_notes(table, roles.label, labels, guessed=target is None)
    table, labels = _labelled(table, labels, notes)
    schema, unused = _schema(table, roles, notes)
    group_name = None if roles.groups is None else table.names[roles.groups]

    frames = [_frame(table, labels, schema, group_name)]
    stated = {table.names[at] for at in roles.categorical | roles.numeric}
    notes += feature_notes(frames[0][[name for name in schema.features if name not in stated]])
    schema = schema.knowing(frames[0])
    for other in others:
        part = schema.read(other, options, labelled=True)
        part = _without_totals(part, _required(part, schema.target), notes)
        part_labels = _matching_labels(part, schema.target, labels.categories, trusted)
        frames.append(_frame(*_labelled(part, part_labels, notes), schema, group_name))
    X, splits = (
        join(list(zip(frames[::2], frames[1::2], strict=True))) if others else (frames[0], ())
    )
    y = label_array(X.pop(schema.target).array)
    group_codes = None if group_name is None else pd.factorize(X.pop(group_name))[0]
    name = re.sub(r"(?<=.)(\.\w{1,7})?(\.gz|\.zip)?$", "", source.path.name, count=1, flags=re.I)
    return Dataset(
        name, X, y, schema.target, group_codes, splits, tuple(notes), schema.layout, unused
    )


def _matching_labels(table: Table, target: str, classes: pd.Index, trusted: bool) -> pd.Categorical:
    at = _required(table, target)
    labels = read_labels(table, at)
    if labels.categories.intersection(classes).empty:
        raise InputError(
            f"{table.origin} shares no class with the training file: its {target!r} holds "
            f"{list(labels.categories[:5])}, not {list(classes[:5])}"
        )
    check_size(table, at, labels)
    if not trusted:
        check_spelling(table, at, labels, classes)
    return labels


def _without_totals(table: Table, label: int, notes: list[str]) -> Table:
    end = first_total(table, label)
    if end == len(table):
        return table
    notes.append(
        f"{table.origin}: the last {len(table) - end} row(s) look like totals, and are left out"
    )
    return table.take(np.arange(end))


def _labelled(
    table: Table, labels: pd.Categorical, notes: list[str]
) -> tuple[Table, pd.Categorical]:
    absent = labels.codes < 0
    if not absent.any():
        return table, labels
    notes.append(
        f"{table.origin}: {absent.sum()} row(s) with no label are left out, "
        f"the first at {table.locate(int(np.argmax(absent)))}"
    )
    return table.take(np.flatnonzero(~absent)), labels[~absent]


def _schema(table: Table, roles: Roles, notes: list[str]) -> tuple[Schema, dict[str, int]]:
    """The features, and the missing cells of each declared attribute that cannot be one."""
    kinds: dict[str, Kind] = {}
    literal, percent, unused = [], [], {}
    notes += [
        f"two columns are named {name!r}; the second is read as {table.names[at]!r}"
        for name, at in list(table.twins.items())[:10]
    ]
    for at, name in enumerate(table.names):
        declared = table.declared.get(at)
        if at in roles.dropped or at in (roles.label, roles.groups):
            continue
        if at in roles.categorical or at in roles.numeric:
            kind: Kind = "numeric" if at in roles.numeric else "categorical"
        elif declared == "ignored":
            notes.append(f"column {at + 1} ({quoted(name)}) is not an input, and is left out")
            continue
        elif name == f"unnamed {at + 1}" and is_empty(table, at):
            continue
        else:
            kind = kind_of(table, at)
        if kind in _WHY_UNUSED:
            option = "categorical" if isinstance(table.columns[at], Text) else "numeric"
            notes.append(
                f"column {at + 1} ({quoted(name)}) {_WHY_UNUSED[kind]}, and is left out; "
                f"dataset.{option}={at + 1} keeps it"
                + f", and dataset.groups={at + 1} keeps the rows that share it together"
                * (kind == "identifier" and roles.groups is None and _recurs(table, at))
            )
            if declared and kind != "identifier":
                unused[name] = _n_missing(table, at)
            continue
        kinds[name] = kind
        if kind == "categorical":
            count = int(np.count_nonzero(as_text(table.columns[at]).counts))
            limits.check(f"{table.origin}: {name!r}", count, "categories", limits.CATEGORIES)
            if at in roles.categorical or declared == "nominal":
                literal.append(name)
        elif unit_of(table, at) == "%":
            percent.append(name)
    if not kinds:
        why = "".join(f"; {note}" for note in notes[-2:])
        raise InputError(f"{table.origin} has no feature besides the label{why}")
    layout = Layout(
        tuple(table.names),
        table.named,
        table.style.decimal,
        table.style.thousands,
        table.missing,
        tuple(literal),
        tuple(percent),
    )
    categorical: dict[str, tuple[str, ...]] = {
        name: () for name, kind in kinds.items() if kind == "categorical"
    }
    return Schema(tuple(kinds), categorical, table.names[roles.label], layout), unused


def _recurs(table: Table, at: int) -> bool:
    return bool(np.count_nonzero(as_text(table.columns[at]).counts) < 0.8 * len(table))


def _n_missing(table: Table, at: int) -> int:
    text = as_text(table.columns[at])
    return int(text.counts[gap_words(table, text, literal=True)].sum())


def _frame(
    table: Table, labels: pd.Categorical, schema: Schema, group_name: str | None
) -> pd.DataFrame:
    frame = schema.frame(table)
    beside = {schema.target: labels}
    if group_name is not None:
        groups = as_categories(table, _required(table, group_name))
        if (absent := groups.codes < 0).any():
            raise table.error(int(np.argmax(absent)), f"the group ({group_name!r}) is missing")
        beside[group_name] = groups
    return pd.concat([frame, pd.DataFrame(beside)], axis=1)


def _required(table: Table, name: str) -> int:
    at = table.find(name)
    if at is None:
        raise InputError(f"{table.origin} lacks the column {name!r}")
    return at
