"""A decision, laid out for people."""

import numpy as np
import pandas as pd

from desrun.core.arrays import Array, Ints
from desrun.selection.queries import Queries
from desrun.selection.scoring import probabilities
from desrun.selection.selector import Decision


def explanation(
    queries: Queries, decision: Decision, classes: Array, selection_rows: Ints
) -> pd.DataFrame:
    """One line a query, with lists by neighbour and by member, for a `decision` of one setting.

    `classes` are the labels, and `selection_rows` are the selection set's positions in `fit`'s X.
    """
    weights = decision.weights[:, 0].astype(np.float64)
    columns = {
        "prediction": classes[probabilities(decision).argmax(axis=1)],
        "neighbours": selection_rows[queries.neighbours].tolist(),
        "distances": queries.distances.tolist(),
        "neighbour_labels": classes[queries.labels].tolist(),
        "answers": classes[queries.answers].tolist(),
        **{name: values[:, 0].tolist() for name, values in decision.reasons.items()},
        "selected": [np.flatnonzero(row).tolist() for row in weights],
        "weights": weights.tolist(),
    }
    return pd.DataFrame(columns)
