"""`desrun report [DIR]`: tables, tests and figures from stored results."""

import re
import shutil
import sys
from contextlib import suppress
from pathlib import Path

from desrun.cli.arguments import Parser
from desrun.cli.startup import importing
from desrun.core.errors import InputError
from desrun.core.values import printable
from desrun.measures import MEASURES
from desrun.report import Report, make_report
from desrun.report.contents import PANELS
from desrun.report.paper import PdfError
from desrun.report.statistics.signed_ranks import ROPE

_FORMATS = {"markdown": Report.markdown, "latex": Report.latex, "csv": Report.csv}
# An id may hold "=" itself, between its brackets.
_RENAMING = re.compile(r"([^=(]+|.+?\))=(.+)", re.DOTALL)


def main(argv: list[str]) -> None:
    """Run the command with the arguments `argv`."""
    options = _parser().parse_args(argv)
    if any("." in name for name in options.measure):  # A scorer in a module of the user's own.
        sys.path.append(str(Path.cwd()))
    report = make_report(
        options.dir,
        measure=options.measure or "accuracy",
        control=options.control,
        where=options.where,
        names=dict(map(_renaming, options.rename)),
        order=options.order,
        against=options.against,
        separate_seeds=options.separate_seeds,
        rope=options.rope,
        panels=options.panels,
    )
    out = options.out
    if out is None and (options.pdf or not options.format):
        out = options.dir / "report"
    if not show(report, out, options.pdf, options.format):
        sys.exit(1)


def show(report: Report, out: Path | None, pdf: bool = False, form: str | None = None) -> bool:
    """Print a report's tables, write its files, and say where they are.

    Parameters
    ----------
    report : Report
    out : Path or None
        The folder for the files. None writes no files.
    pdf : bool, default=False
        Also run pdflatex.
    form : {"markdown", "latex", "csv"}, optional
        Print that, in place of tables for the terminal.

    Returns
    -------
    bool
        False if report.pdf was wanted and could not be made. One line has then said why.
    """
    width = shutil.get_terminal_size((120, 24)).columns
    with suppress(BrokenPipeError):  # The files are written even after `desrun report | head`.
        print(_FORMATS[form](report) if form else f"{report.terminal(width)}\n", end="", flush=True)
    if form == "csv":  # A CSV file has no place for notes.
        print(*map(printable, report.notes), sep="\n", file=sys.stderr)
    if out is None:
        return True
    failure = None
    try:
        with importing():  # Writing loads matplotlib, and its figures live to the end.
            report.write(out, pdf)
    except PdfError as error:
        failure = error
    page = "report.pdf" if pdf and not failure else "report.html"
    others = "HTML, Markdown" if page == "report.pdf" else "Markdown"
    print(
        f"Figures and all tables: {out / page} ({others}, LaTeX and CSV beside it)",
        file=sys.stderr if form else sys.stdout,
    )
    if failure:
        print(f"desrun: {failure}", file=sys.stderr)
    return not failure


def _renaming(text: str) -> tuple[str, str]:
    match = _RENAMING.fullmatch(text)
    if match is None:
        raise InputError(f"--rename {text} needs a new name, as in --rename knora_u=Union")
    return match[1], match[2]


def _parser() -> Parser:
    parser = Parser(
        prog="desrun report",
        description="Compare stored results: tables, significance tests and figures.",
    )
    add = parser.add_argument

    def add_repeatable(option: str, metavar: str, words: str) -> None:
        add(option, action="append", default=[], metavar=metavar, help=f"{words}; repeatable")

    add(
        "dir", nargs="?", type=Path, default=Path("results"), metavar="DIR", help="default: results"
    )
    add("--out", type=Path, metavar="FOLDER", help="where the files go (default: DIR/report)")
    add("--format", choices=_FORMATS, help="print this form; write files only with --out or --pdf")
    add("--pdf", action="store_true", help="also run pdflatex, to make report.pdf")
    add_repeatable(
        "--measure",
        "A,B",
        f"what is ranked and tested: {', '.join(MEASURES)} (default: the first), recall_CLASS and "
        "the like, cost, a column of folds.csv, or your own module.function",
    )
    add("--control", metavar="METHOD", help="what the rest are tested against (default: the best)")
    add_repeatable(
        "--where",
        "SETTING=A,B",
        "drop runs with another value of a setting, as in dataset=wine,wdbc",
    )
    add_repeatable("--rename", "ID=NAME", "what to call a method or dataset, as in knora_u=Union")
    add_repeatable("--order", "A,B", "the methods to show first (default: by rank)")
    add_repeatable(
        "--against", "SETTING", "plot against a swept setting (default: up to 3 numeric ones)"
    )
    add("--separate-seeds", action="store_true", help="make each seed a method of its own")
    add(
        "--rope",
        type=float,
        default=ROPE,
        metavar="X",
        help=f"the Bayesian test counts smaller differences as none (default: {ROPE}, one point)",
    )
    add(
        "--panels",
        type=int,
        default=PANELS,
        metavar="N",
        help=f"the most datasets that a figure draws one by one (default: {PANELS})",
    )
    return parser
