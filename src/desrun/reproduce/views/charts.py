"""A line chart from a table."""

from functools import partial

import pandas as pd

from desrun.report.draw import Panel, Picture, Scale, Trace, chart


def line_chart(curves: pd.DataFrame, title: str, x_label: str, y_label: str) -> Picture:
    """One line for each column of `curves`, along its index."""
    known = {str(name): curve.dropna() for name, curve in curves.items()}
    traces = [Trace(name, curve.index, curve) for name, curve in known.items() if len(curve)]
    scales = Scale(x_label), Scale(y_label)
    return Picture(partial(chart, [Panel(title, traces)], *scales, list(known)))
