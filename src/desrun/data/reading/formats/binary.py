"""Excel workbooks, Parquet files and numpy archives."""

import csv
import io
import re
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa

from desrun.core.arrays import Array
from desrun.core.errors import InputError, check_choice
from desrun.data import limits
from desrun.data.reading.cells import as_text
from desrun.data.reading.formats import delimited
from desrun.data.reading.numbers import NumberStyle
from desrun.data.reading.options import FormatOptions
from desrun.data.reading.table import (
    Declared,
    RawColumn,
    RawTable,
    column_of,
    distinct_names,
    numbered_names,
)

_FEATURE_KEYS = ("x", "data", "features", "arr_0")
_LABEL_KEYS = ("y", "target", "label", "labels", "class", "arr_1")


@contextmanager
def damage_reported(origin: str, kind: str) -> Iterator[None]:
    try:
        with warnings.catch_warnings(action="ignore"):  # About styles and the like, not values.
            yield
    except InputError:
        raise
    except Exception as error:  # The libraries raise all sorts on a damaged file.
        cause = " ".join(str(error).split())[:120]
        if "allow_pickle" in cause:
            cause = "it holds Python objects; save arrays of numbers, or of text with astype(str)"
        raise InputError(f"{origin} is not a readable {kind} file ({cause})") from None


def read_xlsx(raw: bytes, origin: str, options: FormatOptions) -> RawTable:
    """The sheet is read as CSV, so that titles, headers and stray words follow the same rules."""
    import openpyxl

    style = NumberStyle.given(options.decimal, options.thousands)
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    with damage_reported(origin, "xlsx"):
        _check_unpacked_size(raw, origin)
        book = openpyxl.load_workbook(io.BytesIO(raw), read_only=True, data_only=True)
        sheet = _sheet(book, origin, options.sheet)
        rows = list(_sheet_rows(sheet, origin))
        width = max(map(len, rows), default=0)
        for row in rows:
            cells = [_cell_text(value, style.decimal or ".") for value in row]
            writer.writerow(cells and cells + [""] * (width - len(cells)))
    # Numbers kept as text show their own style, unless true fractions were written beside them.
    fractions = any(isinstance(value, float) for row in rows for value in row)
    decimal = style.decimal or ("." if fractions else None)
    options = replace(options, delimiter=",", decimal=decimal)
    origin += f" (sheet {sheet.title!r})" * (len(book.worksheets) > 1)
    table = delimited.read(text.getvalue().encode(), origin, options)
    return replace(table, notes=[f"{origin} is read"] * (len(book.worksheets) > 1) + [*table.notes])


def _sheet(book: Any, origin: str, wanted: str | int | None) -> Any:
    sheets = {sheet.title: sheet for sheet in book.worksheets}
    for sheet in sheets.values():
        sheet.reset_dimensions()  # The size that a sheet states is often wrong.
    if wanted is not None:
        if isinstance(wanted, int) and 1 <= wanted <= len(sheets):
            return book.worksheets[wanted - 1]
        check_choice("dataset.sheet", str(wanted), sheets)
        return sheets[str(wanted)]
    tables = [title for title, sheet in sheets.items() if _holds_table(sheet, origin)]
    if len(tables) > 1:
        raise InputError(f"{origin} has tables in the sheets {tables}; choose with dataset.sheet")
    return sheets[tables[0]] if tables else book.worksheets[0]


def _holds_table(sheet: Any, origin: str) -> bool:
    """False for a hidden sheet, or a page of notes."""
    top = islice(_sheet_rows(sheet, origin), 200)
    wide = sum(len(row) - row.count(None) > 1 for row in top)
    return bool(sheet.sheet_state == "visible" and wide > 1)


def _sheet_rows(sheet: Any, origin: str) -> Iterator[list[Any]]:
    width = 1
    for number, values in enumerate(sheet.iter_rows(values_only=True), 1):
        width = max(width, len(values))
        limits.check_shape(origin, number, width)
        limits.check(origin, number, "rows", 2**20)  # Excel's own limit.
        row = list(values)
        while row and row[-1] is None:
            row.pop()
        yield row


def _cell_text(value: Any, decimal: str) -> str:
    if isinstance(value, float):
        return repr(value).replace(".", decimal)
    return "" if value is None else re.sub(r"[\r\n]+", " ", str(value))


def read_parquet(raw: bytes, origin: str) -> RawTable:
    import pyarrow.parquet as pq

    with damage_reported(origin, "Parquet"):
        facts = pq.read_metadata(pa.BufferReader(raw))
        limits.check_shape(origin, facts.num_rows, facts.num_columns)
        size = sum(facts.row_group(at).total_byte_size for at in range(facts.num_row_groups))
        limits.check(origin, size, "bytes unpacked", limits.UNPACKED_BYTES)
        file = pq.ParquetFile(pa.BufferReader(raw), read_dictionary=range(facts.num_columns))
        stored = file.read(use_threads=False)
        stored.validate(full=True)
        # pandas puts a frame's index last, where it would be taken for the label.
        pandas = stored.schema.pandas_metadata or {}
        index = pandas.get("index_columns", [])
        order = sorted(range(stored.num_columns), key=lambda at: stored.field(at).name not in index)
        stored = stored.select(order)
        coded = {
            c["field_name"] for c in pandas.get("columns", ()) if c["pandas_type"] == "categorical"
        }
        declared: dict[int, Declared] = {}
        columns: list[RawColumn] = []
        for at, (name, cells) in enumerate(zip(stored.column_names, stored.columns, strict=True)):
            column = _typed(cells)
            if column is None or name.startswith("__index_level_"):
                declared[at] = "ignored"
            elif name in coded:
                declared[at], column = "nominal", as_text(column)
            columns.append(np.zeros(len(cells)) if column is None else column)
        names = distinct_names(origin, stored.column_names)
    return RawTable(origin, names, columns, declared=declared)


def _typed(cells: pa.ChunkedArray) -> RawColumn | None:
    """None for cells that are neither numbers nor text, such as lists or images."""
    try:
        return column_of(cells)
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
        return None


def read_npz(raw: bytes, origin: str, part: str) -> RawTable:
    with damage_reported(origin, "npz"):
        _check_unpacked_size(raw, origin)
        archive = np.load(io.BytesIO(raw), allow_pickle=False)
        keys = {key.lower(): key for key in archive.files}
        part = part or "_train" * ("x_train" in keys)
        X, y = (
            next((archive[keys[key + part]] for key in choices if key + part in keys), None)
            for choices in (_FEATURE_KEYS, _LABEL_KEYS)
        )
        if X is None or X.ndim != 2 or (y is not None and y.shape not in ((len(X),), (len(X), 1))):
            raise InputError(
                f"{origin} must hold X{part} (rows by features) and y{part} (a label a row); "
                f"it holds {archive.files[:8]}"
            )
        limits.check_shape(origin, *X.shape)
        named = "feature_names" in keys
        names = archive[keys["feature_names"]] if named else numbered_names(X.shape[1])
        if len(names) != X.shape[1]:
            raise InputError(f"{origin} has {len(names)} feature_names for {X.shape[1]} columns")
        columns = [_from_numpy(values) for values in (*X.T, *([] if y is None else [y.ravel()]))]
        names = distinct_names(origin, [*map(str, names), "class"][: len(columns)])
    label = X.shape[1]  # Past the last column if there is no y, which only predicting allows.
    return RawTable(origin, names, columns, named=named, label=label, matrix=not named)


def _from_numpy(values: Array) -> RawColumn:
    if values.dtype.kind in "iuf":
        return values.astype(values.dtype.newbyteorder("="), copy=False)
    return column_of(pa.chunked_array([values.tolist()]))


def _check_unpacked_size(raw: bytes, origin: str) -> None:
    size = sum(entry.file_size for entry in zipfile.ZipFile(io.BytesIO(raw)).infolist())
    limits.check(origin, size, "bytes unpacked", limits.UNPACKED_BYTES)
