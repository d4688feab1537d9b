"""`desrun report [DIR]`: tables, tests and figures from stored results."""

import shutil
import sys
from pathlib import Path

from desrun.cli.arguments import Parser
from desrun.core.errors import InputError, check_choice
from desrun.report.document import Report
from desrun.report.folder import write_folder
from desrun.report.naming import shown
from desrun.report.page import html_page
from desrun.report.results import MEASURES, Results
from desrun.store import Run, find_runs

_FORMATS = {"markdown": Report.markdown, "latex": Report.latex, "csv": Report.csv}


def main(argv: list[str]) -> None:
    options = _parser().parse_args(argv)
    runs = find_runs(options.dir)
    if not runs:
        raise InputError(
            f"{options.dir} holds no results; run with results_dir={options.dir} first"
        )
    for condition in options.where:
        runs = _matching(runs, condition)
    report = Report(Results(runs, options.measure), options.control)
    if options.format:
        print(_FORMATS[options.format](report), end="")
        if options.format == "csv":  # A CSV file has no place for notes.
            for caution in report.results.cautions():
                print(caution, file=sys.stderr)
    else:
        print(report.terminal(shutil.get_terminal_size((120, 24)).columns))
    if options.out or not options.format:
        out = options.out or options.dir / "report"
        write_folder(out, {"report.html": html_page(report), **dict(report.files())})
        print(
            f"Figures and all tables: {out / 'report.html'} (Markdown, LaTeX and CSV beside it)",
            file=sys.stderr if options.format else sys.stdout,
        )


def _parser() -> Parser:
    parser = Parser(
        prog="desrun report",
        description="Compare stored results: tables, significance tests and an HTML page.",
    )
    add = parser.add_argument
    add(
        "dir", nargs="?", type=Path, default=Path("results"), metavar="DIR", help="default: results"
    )
    add("--out", type=Path, metavar="FOLDER", help="where the files go (default: DIR/report)")
    add("--format", choices=_FORMATS, help="print this form; write files only if --out is given")
    add("--measure", choices=MEASURES, default="accuracy", help="what is ranked and tested")
    add("--control", metavar="METHOD", help="what the rest are tested against (default: the best)")
    add(
        "--where",
        action="append",
        default=[],
        metavar="SETTING=A,B",
        help="drop runs with another value of a setting, as in dataset=wine,wdbc; repeatable",
    )
    return parser


def _matching(runs: list[Run], condition: str) -> list[Run]:
    """Runs without the setting stay, so that pool=bagging keeps the baselines."""
    key, equals, values = condition.partition("=")
    if not equals:
        raise InputError(f"--where {condition} needs a value, as in --where dataset=wine,wdbc")
    hashes = {"data": "data_checksum", "code": "code_version"}
    facts = [run.settings | {k: run.provenance[v][:6] for k, v in hashes.items()} for run in runs]
    check_choice("--where", key, sorted({name for known in facts for name in known}))
    found = sorted({shown(known[key]) for known in facts if key in known})
    wanted = [values] if values in found else values.split(",")
    for value in wanted:
        check_choice(key, value, found)
    return [
        run
        for run, known in zip(runs, facts, strict=True)
        if key not in known or shown(known[key]) in wanted
    ]
