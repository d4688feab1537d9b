"""The critical-difference diagram (Demšar, JMLR 7, 2006)."""

import math
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd

from desrun.core.arrays import Bools
from desrun.core.values import printable
from desrun.report.draw.picture import BLUE, FAINT_INK, PAGE_WIDTH, canvas, text_width

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_ROW = 11
_BAR_GAP = 4
_NAME_GAP = 36
_MOST_HEIGHT = 540


class _Layout(NamedTuple):
    scale: float
    """The share of its size at which it fits on a page."""
    n_left: int
    left: float
    axis_length: float
    right: float


def cliques(differ: Bools) -> list[tuple[int, int]]:
    """First and last positions of each longest stretch of methods in which no pair differs."""
    found: list[tuple[int, int]] = []
    last = 0
    for first in range(len(differ)):
        last = max(last, first)
        while last + 1 < len(differ) and not differ[first : last + 1, last + 1].any():
            last += 1
        if last > max(first, found[-1][1] if found else 0):
            found.append((first, last))
    return found


def rank_diagram(mean_ranks: pd.Series, differ: Bools, critical: float | None = None) -> "Figure":
    """Draw methods hanging from an axis of mean rank, with bars joining those that do not differ.

    Parameters
    ----------
    mean_ranks : Series
        By the methods' names, best first.
    differ : ndarray of shape (n_methods, n_methods)
        Whether each pair differs significantly.
    critical : float, optional
        The gap in rank that is significant, if the test has one. It is drawn above the axis.

    Returns
    -------
    matplotlib.figure.Figure
    """
    names, ranks = list(map(printable, mean_ranks.index)), mean_ranks.to_numpy()
    k, widths = len(names), list(map(text_width, names))
    # With long names, the diagram prints larger if all of them are on the left.
    layouts = (_layout(widths, n_left) for n_left in (math.ceil(k / 2), k))
    _, n_left, left, length, right = max(layouts, key=lambda layout: layout.scale)
    span = max(k - 1, critical or 0)
    axis = 16 if critical is None else 40

    def x(rank: float) -> float:
        return left + (rank - 1) / span * length

    bars, row_ends = [], list[float]()
    for first, last in cliques(differ):
        start, end = x(ranks[first]) - 2, x(ranks[last]) + 2
        row = next((i for i, taken in enumerate(row_ends) if taken + 4 < start), len(row_ends))
        row_ends[row : row + 1] = [end]
        bars.append((axis + 7 + _BAR_GAP * row, start, end))
    top = axis + 14 + _BAR_GAP * len(row_ends)
    figure, axes = canvas(max(x(k) + right, x(1 + span) + 6), top + _ROW * n_left)

    if critical is not None:
        axes.text(x(1), 11, f"critical difference {critical:.2f}")
        axes.plot([x(1), x(1 + critical)], [18, 18], "|-", color=BLUE, linewidth=1)
    step = next(step for step in (1, 5, 10, 20, 50) if step * length >= 13 * span or step == 50)
    ticks = sorted({1, *range(step, k + 1, step)})
    axes.hlines(axis, x(1), x(k), color="black", linewidth=0.8)
    axes.vlines(list(map(x, ticks)), axis - 3, axis, color="black", linewidth=0.8)
    for tick in ticks:
        axes.text(x(tick), axis - 6, str(tick), ha="center")

    path = []
    for position, (name, rank) in enumerate(zip(names, ranks, strict=True)):
        on_left = position < n_left
        y = top + _ROW * (position if on_left else k - 1 - position)
        edge, outward, side = (x(1), -1, "right") if on_left else (x(k), 1, "left")
        path += [(x(rank), axis), (x(rank), y), (edge + 6 * outward, y), (np.nan, np.nan)]
        axes.text(edge + 8 * outward, y + 3, f"{rank:.2f}", ha=side, color=FAINT_INK)
        axes.text(edge + _NAME_GAP * outward, y + 3, name, ha=side)
    axes.plot(*np.transpose(path), color="#777777", linewidth=0.6)
    if bars:
        axes.hlines(*np.transpose(bars), color=BLUE, linewidth=2.2, zorder=3)
    return figure


def _layout(widths: list[float], n_left: int) -> _Layout:
    sides = widths[:n_left], widths[n_left:]
    left, right = (max(side) + _NAME_GAP + 6 if side else 10 for side in sides)
    length = max(140, 3 * len(widths), min(160 + 6 * len(widths), 260, PAGE_WIDTH - left - right))
    scale = min(1, PAGE_WIDTH / (left + length + right), _MOST_HEIGHT / (_ROW * n_left))
    return _Layout(round(scale, 1), n_left, left, length, right)
