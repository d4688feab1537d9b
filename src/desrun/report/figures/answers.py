"""The stored answers that curves and confusion matrices are drawn from."""

from dataclasses import replace
from typing import Any

import numpy as np

from desrun.measures import Answers
from desrun.report.results import Result
from desrun.report.standings import Standings


def first_seed(standings: Standings, dataset: str, method: str) -> Result | None:
    """A cell's first run; None for a bound, or without a complete run."""
    for result in standings.results.cells.get((dataset, method), ()):
        if result.run.complete and not result.method.is_bound:
            return result
    return None


def rows_drawn(standings: Standings) -> str:
    """Which rows `pooled` gives for a `first_seed`, in words."""
    whose = "the first seed's" if standings.results.has_seeds else "all"
    return f"the test rows of {whose} folds together"


def pooled(result: Result) -> Answers:
    """The answers of all of a run's folds together."""
    folds = result.run.answers()

    def joined(name: str) -> Any:
        parts = [getattr(fold, name) for fold in folds]
        return None if parts[0] is None else np.concatenate(parts)

    arrays = {name: joined(name) for name in ("truth", "predicted", "probabilities", "weights")}
    return replace(folds[0], **arrays)
