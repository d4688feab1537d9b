"""The k-NN baseline, tuned and searched as the selectors are."""

from typing import Any

import numpy as np
from sklearn.dummy import DummyClassifier

from desrun.core.contract import Evaluation
from desrun.selection.ensemble import DynamicEnsemble
from desrun.selection.grid import Grid
from desrun.selection.queries import Queries
from desrun.selection.selector import CandidateClasses, Decision, Selector


class NeighbourVote(Selector):
    """The k nearest rows vote, and the members do not."""

    def __init__(self, k: int | str = "auto") -> None:
        self.k = k

    @property
    def candidate_classes(self) -> CandidateClasses:
        return "neighbours"

    def decide(self, queries: Queries, grid: Grid) -> Decision:
        nobody = np.zeros((len(queries), 1, queries.answers.shape[1]))
        return Decision(queries.neighbour_votes(grid.k)[:, :, None, None], nobody)


class KNN(DynamicEnsemble):
    """Exact k-NN on all training rows; "auto" chooses k by leave-one-out accuracy."""

    pool = (DummyClassifier(),)
    selection_set = "train"
    neighbourhood = "nearest"
    random_state = 0

    def __init__(
        self, k: int | str = "auto", metric: str = "euclidean", n_jobs: int | None = -1
    ) -> None:
        self.k = k
        self.metric = metric
        self.n_jobs = n_jobs

    def _selector(self) -> Selector:
        return NeighbourVote(self.k)

    def evaluate(self, X: Any, y: Any, outputs: Any = None) -> Evaluation:
        return Evaluation(grid=super().evaluate(X, y).grid)

    def explain(self, X: Any, outputs: Any = None) -> Any:
        return super().explain(X).drop(columns=["answers", "selected", "weights"])
