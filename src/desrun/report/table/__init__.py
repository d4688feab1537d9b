"""One table model, and its renderers. Whatever a cell holds is shown as text in each."""

from desrun.report.table.latex import to_latex
from desrun.report.table.model import Cell, Heading, Named, Number, ReportTable
from desrun.report.table.plain import to_csv, to_frame, to_markdown, to_terminal
from desrun.report.table.web import to_html

__all__ = [
    "Cell",
    "Heading",
    "Named",
    "Number",
    "ReportTable",
    "to_csv",
    "to_frame",
    "to_html",
    "to_latex",
    "to_markdown",
    "to_terminal",
]
