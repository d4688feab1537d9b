"""A line chart that stands alone: the report's chart, with a legend beside it."""

import pandas as pd

from desrun.report.draw import COLOURS, GREY, Series, chart, svg

_SIZE = (460, 300)
_LINE = 18


def line_chart(curves: pd.DataFrame, title: str, x_label: str, y_label: str) -> str:
    """One line a column, along the index."""
    series = [
        Series(str(name), curve.dropna().index.tolist(), curve.dropna().tolist(), colour)
        for (name, curve), colour in zip(curves.items(), [*COLOURS, GREY], strict=False)
        if curve.notna().any()
    ]
    width, height = _SIZE
    shapes = [chart(series, title, x_label, y_label, size=_SIZE)]
    for place, one in enumerate(series, start=2):
        y = place * _LINE
        shapes.append(svg.line([(width + 4, y), (width + 22, y)], one.colour, 2.5))
        shapes.append(svg.text(width + 28, y, one.name))
    legend = 34 + max(svg.text_width(one.name) for one in series)
    return svg.picture(width + legend, height, f"{title}: {y_label} against {x_label}", shapes)
