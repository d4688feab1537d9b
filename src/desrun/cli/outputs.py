"""Where the commands on a model write."""

import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd
import pyarrow as pa
from pyarrow import csv

from desrun.core.errors import InputError
from desrun.core.files import replacing
from desrun.core.parallel import chunks
from desrun.core.spreadsheet import for_a_spreadsheet
from desrun.core.values import printable
from desrun.model.file import is_model_file

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_LINES_AT_ONCE = 50_000
_PICTURES = (".png", ".svg", ".pdf")
# Other programs would fail to open CSV under these names.
_NOT_CSV = {*_PICTURES, ".jpg", ".jpeg", ".xlsx", ".xls", ".ods", ".parquet", ".feather", ".tsv"}
_NOT_CSV |= {".json", ".jsonl", ".html", ".sql", ".py", ".gz", ".zip", ".desrun"}


def check_output(
    output: Path | None, inputs: Iterable[Path | None], writes_model: bool = False
) -> None:
    """Refuse an `output` that is a folder, or is one of the command's `inputs`.

    Only a command that `writes_model` may replace a model, and it may replace nothing else.
    """
    if output is None or not output.exists():
        return
    if output.is_dir():
        raise InputError(f"{output} is a folder; -o takes the name of a file")
    if any(path and path.exists() and output.samefile(path) for path in inputs):
        raise InputError(f"{output} is an input of this command; choose another name for -o")
    if is_model_file(output) != writes_model:
        kind = "exists and is not" if writes_model else "is"
        raise InputError(f"{output} {kind} a desrun model; choose another name for -o")


def write_table(table: pd.DataFrame, output: Path | None) -> None:
    """Write `table` as CSV to the file `output`, or to standard output if that is None."""
    if output is None:
        parts = _as_csv(_for_a_terminal(table) if sys.stdout.isatty() else table)
        sys.stdout.writelines(part.decode() for part in parts)
    elif output.suffix.lower() in _NOT_CSV:
        raise InputError(f"this table is written as CSV, not {output.suffix}; give -o a .csv name")
    elif output.exists() and not output.is_file():  # A pipe or a device cannot be replaced.
        with output.open("wb") as file:
            file.writelines(_as_csv(table))
    else:
        output.parent.mkdir(parents=True, exist_ok=True)
        with replacing(output) as draft, draft.open("wb") as file:
            file.writelines(_as_csv(table))
        print(f"Wrote {len(table):,} rows to {output}", file=sys.stderr)


def is_picture(output: Path | None) -> bool:
    """Whether `output` names a .png, .svg or .pdf file."""
    return output is not None and output.suffix.lower() in _PICTURES


def write_picture(figure: "Figure", output: Path) -> None:
    """Write `figure` in the format that the suffix of `output` names, and close it."""
    from matplotlib import pyplot

    output.parent.mkdir(parents=True, exist_ok=True)
    with replacing(output) as draft:
        figure.savefig(draft, format=output.suffix[1:].lower(), dpi=150)
    pyplot.close(figure)
    print(f"Drew {output}", file=sys.stderr)


def _as_csv(table: pd.DataFrame) -> Iterator[bytes]:
    """The file, a part at a time. Arrow writes ten times as fast as pandas."""
    safe = for_a_spreadsheet(table)
    yield safe[:0].to_csv(index=False, lineterminator="\n").encode()
    columns = [one if one.dtype.kind in "iuf" else one.astype("str") for _, one in safe.items()]
    # Arrow puts quotes around every text, or around none.
    is_plain = not any(one.str.contains('[",\r\n]').any() for one in columns if one.dtype == "str")
    options = csv.WriteOptions(include_header=False, quoting_style="none" if is_plain else "needed")
    cells = pa.table(list(map(pa.array, columns)), list(map(str, safe.columns)))
    for lines in chunks(len(safe), _LINES_AT_ONCE):
        part = pa.BufferOutputStream()
        csv.write_csv(cells[lines], part, options)
        yield part.getvalue().to_pybytes()


def _for_a_terminal(table: pd.DataFrame) -> pd.DataFrame:
    shown = table.map(lambda cell: printable(cell) if isinstance(cell, str) else cell)
    return shown.rename(columns=printable)
