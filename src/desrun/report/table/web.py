"""Tables for a web page."""

from collections.abc import Sequence
from html import escape

from desrun.report.table.model import Cell, ReportTable, is_best, text_of


def to_html(table: ReportTable) -> str:
    """A <figure>, to be styled by the page: `.scroll` wraps the table, `.n` marks numbers."""
    styles = [' class="n"' if table.is_numeric(j) else "" for j in range(len(table.header))]

    def line(cells: Sequence[Cell], headings: int = table.labels) -> str:
        tags = ["th"] * headings + ["td"] * (len(cells) - headings)
        parts = zip(tags, styles, map(_html, cells), strict=True)
        return (
            f"<tr>{''.join(f'<{tag}{style}>{text}</{tag}>' for tag, style, text in parts)}</tr>\n"
        )

    upper = "".join(f'<th colspan="{span}">{_html(name)}</th>' for name, span in table.groups)
    head = f'<tr class="groups">{upper}</tr>' if upper else ""
    head += line(table.names, len(table.header))
    foot = f"<tfoot>{''.join(map(line, table.footer))}</tfoot>" if table.footer else ""
    notes = "".join(f'<p class="note">{_html(note)}</p>' for note in table.notes)
    return (
        f'<figure><figcaption>{_html(table.title)}</figcaption><div class="scroll"><table>\n'
        f"<thead>{head}</thead><tbody>{''.join(map(line, table.rows))}</tbody>{foot}"
        f"</table></div>{notes}</figure>\n"
    )


def _html(cell: Cell) -> str:
    text = escape(text_of(cell))
    return f"<strong>{text}</strong>" if is_best(cell) else text
