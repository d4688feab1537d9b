"""Where the commands on a model write."""

import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from desrun.core.errors import InputError
from desrun.core.files import replacing
from desrun.core.spreadsheet import write_csv
from desrun.core.values import printable

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def check_output(output: Path | None, inputs: Iterable[Path | None]) -> None:
    """Refuse an `output` that is a folder, or is one of the command's `inputs`."""
    if output is None or not output.exists():
        return
    if output.is_dir():
        raise InputError(f"{output} is a folder; -o takes the name of a file")
    if any(path and path.exists() and output.samefile(path) for path in inputs):
        raise InputError(f"{output} is an input of this command; choose another name for -o")


def write_table(table: pd.DataFrame, output: Path | None) -> None:
    """Write `table` as CSV to the file `output`, or to standard output if that is None."""
    if output is None:
        write_csv(_for_a_terminal(table) if sys.stdout.isatty() else table, sys.stdout)
    elif output.exists() and not output.is_file():  # A pipe or a device cannot be replaced.
        write_csv(table, output)
    else:
        output.parent.mkdir(parents=True, exist_ok=True)
        with replacing(output) as draft:
            write_csv(table, draft)
        print(f"Wrote {len(table):,} rows to {output}", file=sys.stderr)


def is_picture(output: Path | None) -> bool:
    """Whether `output` names a .png, .svg or .pdf file."""
    return output is not None and output.suffix.lower() in (".png", ".svg", ".pdf")


def write_picture(figure: "Figure", output: Path) -> None:
    """Write `figure` in the format that the suffix of `output` names, and close it."""
    from matplotlib import pyplot

    output.parent.mkdir(parents=True, exist_ok=True)
    with replacing(output) as draft:
        figure.savefig(draft, format=output.suffix[1:].lower(), dpi=150)
    pyplot.close(figure)
    print(f"Drew {output}", file=sys.stderr)


def _for_a_terminal(table: pd.DataFrame) -> pd.DataFrame:
    shown = table.map(lambda cell: printable(cell) if isinstance(cell, str) else cell)
    return shown.rename(columns=printable)
