"""A column's terms, drawn over its histogram."""

from typing import Any

import numpy as np
from matplotlib import pyplot

from desrun.core.arrays import Floats
from desrun.core.errors import InputError
from desrun.fuzzy.model import RuleModel


def plot_terms(model: RuleModel, values: Floats, column: str | int, ax: Any) -> Any:
    position = model.columns.position(column)
    name, vocabulary = model.columns.names[position], model.members[0].vocabulary
    is_term = ~vocabulary.negated & ~np.isnan(vocabulary.corners[:, 0])
    terms = vocabulary.take(np.flatnonzero(is_term & (vocabulary.columns == position)))
    if model.columns.categories[position] is not None or len(terms) == 0:
        raise InputError(f"column {name!r} has no numeric terms to draw")

    cells = values[position][~np.isnan(values[position])]
    corners = terms.corners[np.isfinite(terms.corners)]
    ends = [cells.min(initial=corners.min()), cells.max(initial=corners.max())]
    # A point on each side of a corner makes a step vertical.
    x = np.unique(
        [*ends, *corners, *np.nextafter(corners, -np.inf), *np.nextafter(corners, np.inf)]
    )
    degrees = terms.memberships(np.tile(x, (len(values), 1)))

    ax = ax or pyplot.subplots(figsize=(7, 3), layout="constrained")[1]
    counts, edges = np.histogram(cells, bins=40, range=(x[0], x[-1]))
    ax.stairs(counts / max(counts.max(), 1), edges, fill=True, color="0.87")
    for term, degree in zip(terms.names, degrees, strict=True):
        ax.plot(x, degree, label=term)
    ax.set_xlabel(name, parse_math=False)
    ax.set_ylabel("membership")
    ax.legend(loc="center left", bbox_to_anchor=(1, 0.5), frameon=False)
    return ax
