"""The report as one HTML page, which loads nothing and runs no script."""

from collections.abc import Sequence
from html import escape
from importlib.resources import files

from desrun.core.values import printable
from desrun.report.section import Section
from desrun.report.table import ReportTable, to_html
from desrun.report.wording import count

_MOST_OPEN_ROWS = 24
_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:"


def html_page(title: str, sections: Sequence[Section]) -> str:
    """The whole page."""
    links = "".join(f'<a href="#s{i}">{_text(each.title)}</a>' for i, each in enumerate(sections))
    body = "".join(
        f'<section><h2 id="s{i}">{_text(section.title)}</h2>\n{_content(section)}</section>\n'
        for i, section in enumerate(sections)
    )
    style = files("desrun.report").joinpath("page.css").read_text(encoding="utf-8")
    return (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">'
        f"<title>desrun: {title}</title><style>\n{style}</style></head>\n"
        f"<body><h1><span>desrun</span> {title}</h1><nav>{links}</nav>\n{body}</body></html>\n"
    )


def notebook_view(tables: Sequence[ReportTable], sections: Sequence[Section]) -> str:
    """Some tables and sections, without a style of their own."""
    markup = "".join([*map(to_html, tables), *map(_content, sections)])
    # These classes keep a notebook from reading the text between two dollar signs as mathematics.
    return f'<div class="tex2jax_ignore mathjax_ignore">{markup}</div>'


def _content(section: Section) -> str:
    pictures = (
        f'<figure class="picture">{picture.svg}'
        f"<figcaption>{_text(picture.caption)}</figcaption></figure>\n"
        for picture in section.pictures.values()
    )
    notes = (f'<p class="note">{_text(note)}</p>' for note in section.notes)
    tables = (_table(name, table) for name, table in section.tables.items())
    return "".join([*pictures, *notes, *tables])


def _table(name: str, table: ReportTable) -> str:
    markup = f'<div class="{name}">{to_html(table)}</div>'
    is_short = len(table.rows) <= _MOST_OPEN_ROWS and name != "times"
    if is_short or name.startswith(("scores", "summary")):
        return markup
    summary = f"{table.title} ({count(len(table.rows), 'row')})"
    return f"<details><summary>{_text(summary)}</summary>{markup}</details>"


def _text(words: str) -> str:
    return escape(printable(words))
