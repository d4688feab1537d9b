"""Reading the pages that `desrun table` wrote."""

from pathlib import Path

FOLDER = Path("results/tables")


def page(name):
    return (FOLDER / f"{name}.md").read_text(encoding="utf-8").replace("\\", "")


def table(name, position=0):
    """The rows of one of a page's tables, as dicts by heading."""
    blocks = [block for block in page(name).split("\n\n") if block.startswith("|")]
    header, _, *rows = (
        [cell.strip() for cell in line.strip("|").split("|")]
        for line in blocks[position].splitlines()
    )
    return [dict(zip(header, row, strict=True)) for row in rows]


def row(name, *labels, position=0):
    (found,) = (r for r in table(name, position) if tuple(r.values())[: len(labels)] == labels)
    return found
