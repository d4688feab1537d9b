"""One reader a format, each giving a RawTable. The format is told by content, not by file name."""

import codecs
import io
import zipfile
from dataclasses import replace

from desrun.core.errors import InputError
from desrun.data.reading.formats import attributes, binary, delimited, libsvm
from desrun.data.reading.formats.text import as_lines, decode
from desrun.data.reading.options import FormatOptions
from desrun.data.reading.source import DataFile, zipped_format
from desrun.data.reading.table import RawTable

_OLD_EXCEL = b"\xd0\xcf\x11\xe0"


def read_table(source: DataFile, options: FormatOptions) -> RawTable:
    raw, origin = source.read(), str(source)
    if raw in (b"", codecs.BOM_UTF8, codecs.BOM_UTF16_LE):
        raise InputError(f"{origin} has no rows of data")
    kind = options.format or _binary_format(raw, origin)
    if kind == "xlsx":
        table = binary.read_xlsx(raw, origin, options)
    elif kind == "parquet":
        table = binary.read_parquet(raw, origin)
    elif kind == "npz":
        table = binary.read_npz(raw, origin, source.part)
    else:
        raw, encoding = decode(raw, origin, options.encoding)
        raw = as_lines(raw, origin)
        if kind in ("arff", "keel") or (not kind and attributes.recognises(raw)):
            table = attributes.read(raw, origin)
        elif kind == "libsvm" or (not kind and libsvm.recognises(raw)):
            table = libsvm.read(raw, origin)
        else:
            table = delimited.read(raw, origin, options)
        if not (options.encoding or encoding.startswith("utf")):
            note = f"{origin} is read as {encoding}; if names look wrong, set dataset.encoding"
            table = replace(table, notes=[note, *table.notes])
    if not len(table):
        raise InputError(f"{origin} has no rows of data")
    return replace(table, missing=options.missing)


def _binary_format(raw: bytes, origin: str) -> str | None:
    if raw.startswith(_OLD_EXCEL):
        raise InputError(f"{origin} is an .xls or a locked workbook; save it as plain xlsx or CSV")
    if raw.startswith(b"PK\x03\x04"):
        with binary.damage_reported(origin, "zip"):
            kind = zipped_format(zipfile.ZipFile(io.BytesIO(raw)).namelist())
        if not kind:
            raise InputError(f"{origin} is an archive inside an archive; unpack it first")
        return kind
    return "parquet" if raw.startswith(b"PAR1\x15") else None
