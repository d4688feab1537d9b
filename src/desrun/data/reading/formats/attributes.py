"""ARFF and KEEL files: a header that declares attributes, then dense or sparse rows."""

import io
import re
from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa

from desrun.core.errors import InputError
from desrun.data import limits
from desrun.data.reading.cells import value_keys
from desrun.data.reading.formats.rows import DelimitedRows
from desrun.data.reading.numbers import BLANKS, NumberStyle, among
from desrun.data.reading.table import (
    Declared,
    RawColumn,
    RawTable,
    TextColumn,
    distinct_names,
    quoted,
)

_QUOTED = r"""'(?:[^'\\\n]|\\.)*+'|"(?:[^"\\\n]|\\.)*+\""""
_ITEM = re.compile(rf"\s*+({_QUOTED}|[^,]*+)\s*+(?:,|$)")
_ATTRIBUTE = re.compile(rf"({_QUOTED}|[^\s{{]++)\s*+(?:\{{(.*)\}}|([a-z]+))", re.I)
_DIRECTIVE = re.compile(r"@([a-z]+)\s*(.*)", re.I)
_SPARSE_ITEM = re.compile(rf"\s*+([0-9]{{1,9}})\s++({_QUOTED}|[^,]++)\s*+(?:,|$)|(.+)")
_QUOTED_CELL = re.compile(rf"(?m)(?:^|(?<=,))[ \t]*+({_QUOTED})".encode())
_KINDS: dict[str, Declared] = {
    "numeric": "numeric",
    "real": "numeric",
    "integer": "numeric",
    "string": "string",
    "date": "date",
}


@dataclass
class _Declarations:
    names: list[str] = field(default_factory=list)
    kinds: list[Declared] = field(default_factory=list)
    values: dict[int, list[str]] = field(default_factory=dict)
    roles: dict[str, list[str]] = field(default_factory=dict)  # KEEL's inputs and outputs.
    data_line: int = 0


def recognises(text: bytes) -> bool:
    opening = re.match(rb"(?:\s|%.*+)*+@(?:relation|attribute)\b", text, re.I)
    return bool(opening or re.search(rb"\n@attribute\s", text[:20_000], re.I))


def read(text: bytes, origin: str) -> RawTable:
    header = _header(text, origin)
    rows = DelimitedRows(origin, text).from_line(header.data_line)
    if re.compile(rb"(?:\s|%.*+)*+\{").match(text, rows.offset):
        columns, lines = _sparse(rows, header)
        table = RawTable(origin, [], columns, lambda row: f"line {lines[row]}")
    else:
        rows = _with_one_quote(rows).tidied(rb"%.*|```")
        rows = replace(rows, start=1, offset=0).from_line(header.data_line)
        as_text = {at for at, kind in enumerate(header.kinds) if kind != "numeric"}
        table = RawTable(origin, [], rows.columns(len(header.names), as_text), rows.locate)
    table = replace(table, names=distinct_names(origin, header.names), style=NumberStyle("."))
    for at, values in header.values.items():
        _check_declared(table, at, values)
    return _with_roles(table, header)


def _header(text: bytes, origin: str) -> _Declarations:
    header = _Declarations()
    for number, raw in enumerate(io.BytesIO(text), 1):
        line = raw.decode().strip()
        if not line or line.startswith(("%", "```")):
            continue
        directive = _DIRECTIVE.match(line)
        keyword, rest = (directive[1].lower(), directive[2]) if directive else ("", "")
        if keyword == "data" and header.names and rest[:1] in ("", "%"):
            header.data_line = number + 1
            return header
        if keyword in ("input", "inputs", "output", "outputs"):
            header.roles[keyword.removesuffix("s")] = _items(rest)
        elif keyword == "attribute" and (found := _ATTRIBUTE.match(rest)):
            name, values, kind = found.groups()
            if values is not None:
                header.values[len(header.names)] = _items(values)
            elif kind.lower() not in _KINDS:
                raise InputError(
                    f"{origin}, line {number}: the type {quoted(kind)} is not supported; "
                    f"use {{a, b, ...}} or one of {', '.join(_KINDS)}"
                )
            header.names.append(_unquoted(name))
            header.kinds.append("nominal" if values is not None else _KINDS[kind.lower()])
            limits.check_shape(origin, 1, len(header.names))
        elif keyword != "relation":
            raise InputError(
                f"{origin}, line {number}: expected '@attribute NAME TYPE' or, after those, "
                f"'@data'; found {quoted(line)}"
            )
    raise InputError(f"{origin} ends before its @data line")


def _items(listed: str) -> list[str]:
    return [_unquoted(item) for item in _ITEM.findall(listed) if item]


def _unquoted(word: str) -> str:
    word = word.strip()
    if re.fullmatch(_QUOTED, word):
        return re.sub(r"\\(.)", r"\1", word[1:-1]).strip()
    return word


def _with_one_quote(rows: DelimitedRows) -> DelimitedRows:
    """A cell may be in either kind of quote, but the parser takes one kind."""
    single, double = (rows.text.find(mark, rows.offset) >= 0 for mark in (b"'", b'"'))
    if single and double:
        body = _QUOTED_CELL.sub(_in_double_quotes, rows.text[rows.offset :])
        rows = replace(rows, text=rows.text[: rows.offset] + body)
    return replace(rows, quote='"' if double else "'", escape="\\" if single or double else None)


def _in_double_quotes(cell: re.Match[bytes]) -> bytes:
    return b'"%b"' % re.sub(rb'(\\.)|"', lambda found: found[1] or rb"\"", cell[1][1:-1])


def _sparse(rows: DelimitedRows, header: _Declarations) -> tuple[list[RawColumn], list[int]]:
    """An omitted cell is 0, or a nominal attribute's first value."""
    width = len(header.names)
    numbered = enumerate(rows.text[rows.offset :].decode().split("\n"), rows.start)
    lines = {number: line.strip() for number, line in numbered if line.strip()[:1] not in ("", "%")}
    limits.check_shape(rows.origin, len(lines), width)
    given: list[dict[int, str]] = [{} for _ in range(width)]
    for row, (number, line) in enumerate(lines.items()):
        items = _SPARSE_ITEM.findall(line[1:-1].strip())
        for index, value, stray in items if line[0] + line[-1] == "{}" else [("", "", line)]:
            if stray or int(index) >= width or row in given[int(index)]:
                raise InputError(
                    f"{rows.origin}, line {number}: expected {{index value, ...}} with each index "
                    f"once and below {width}; found {quoted(stray or f'{index} {value}')}"
                )
            given[int(index)][row] = _unquoted(value) if value[0] in "'\"" else value
    columns: list[RawColumn] = []
    for at, cells in enumerate(given):
        omitted = "0" if header.kinds[at] == "numeric" else [*header.values.get(at, ()), ""][0]
        listed = TextColumn.of(pa.array([omitted, *cells.values()]))
        picks = np.zeros(len(lines), np.int32)
        picks[list(cells)] = np.arange(1, len(cells) + 1)
        columns.append(listed[picks])
    return columns, list(lines)


def _check_declared(table: RawTable, at: int, values: list[str]) -> None:
    column = table.columns[at]
    assert isinstance(column, TextColumn)
    allowed = value_keys(TextColumn.of(pa.array([*values, *BLANKS])).words).to_pylist()
    undeclared = ~among(value_keys(column.words), allowed) & (column.counts > 0)
    if undeclared.any():
        row, word = column.first(undeclared)
        raise table.error(
            row, f"{quoted(word)} is not among the values declared for {table.names[at]!r}"
        )


def _with_roles(table: RawTable, header: _Declarations) -> RawTable:
    roles = {
        role: [table.find(name) for name in names] for role, names in header.roles.items() if names
    }
    for role, positions in roles.items():
        if None in positions:
            name = header.roles[role][positions.index(None)]
            raise InputError(f"{table.origin}: @{role}s names {quoted(name)}, not an attribute")
    outputs = roles.get("output", [])
    inputs = set(roles.get("input", range(len(table.names)))).difference(outputs)
    declared: dict[int, Declared] = {
        at: kind if at in inputs or outputs == [at] else "ignored"
        for at, kind in enumerate(header.kinds)
    }
    return replace(table, declared=declared, label=outputs[0] if outputs else None)
