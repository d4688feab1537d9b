"""Stacked generalisation (Wolpert 1992)."""

from typing import Any

import numpy as np
from scipy.special import softmax

from desrun.core.arrays import Array, Floats, Ints
from desrun.core.errors import check_choice
from desrun.selection.grid import Grid
from desrun.selection.methods.learning import Learner, check_meta_classifier, fit_meta_classifier
from desrun.selection.methods.logistic import fit_logistic
from desrun.selection.queries import Queries
from desrun.selection.selection_set import SelectionSet
from desrun.selection.selector import CandidateClasses, Decision


class Stacked(Learner):
    """A meta-classifier learns the class from all the members' supports.

    meta_classifier
        By default logistic regression with an L2 penalty and C = 1.
    passthrough
        Whether it sees the row's own features too.
    """

    def __init__(self, meta_classifier: Any = None, passthrough: bool = False) -> None:
        self.meta_classifier = meta_classifier
        self.passthrough = passthrough

    @property
    def needs_supports(self) -> bool:
        return True

    @property
    def candidate_classes(self) -> CandidateClasses:
        return "any"

    def check_params(self) -> None:
        check_meta_classifier(self.meta_classifier)
        check_choice("passthrough", self.passthrough, (True, False))

    def cells_per_query(self, selection: SelectionSet) -> int:
        return int(selection.outputs.shape[1] * selection.n_classes + selection.X.shape[1])

    def learn(self, selection: SelectionSet) -> tuple[Ints, Any]:
        """The classes that the selection set has, and a model of them."""
        assert selection.supports is not None
        table = self._table(selection.supports, selection.X)
        present, y = np.unique(selection.y, return_inverse=True)
        if self.meta_classifier is not None:
            return present, fit_meta_classifier(self.meta_classifier, table, y, selection.seed)
        # Two classes' weights are each half of the one vector that is usually penalised.
        penalty = 2.0 if len(present) == 2 else 1.0
        return present, fit_logistic(table, y, penalty)

    def decide(self, queries: Queries, grid: Grid) -> Decision:
        everybody = np.ones((len(queries), 1, queries.answers.shape[1]), bool)
        heard = everybody if queries.eligible is None else queries.eligible
        return Decision(self.consult(self._scores, queries)[:, :, None, None], heard)

    def _scores(self, model: tuple[Ints, Any], queries: Queries) -> Array:
        assert queries.supports is not None
        present, fitted = model
        n_settings = 1 if queries.eligible is None else queries.eligible.shape[1]
        scores = np.zeros((len(queries), n_settings, queries.selection.n_classes))
        for setting in range(n_settings):
            supports = queries.supports
            if queries.eligible is not None:
                # A member that a modifier has ruled out is heard to say what the others do.
                kept = queries.eligible[:, setting, :, None]
                mean = (supports * kept).sum(axis=1, keepdims=True) / kept.sum(1, keepdims=True)
                supports = np.where(kept, supports, mean)
            table = self._table(supports, queries.X)
            if self.meta_classifier is None:
                # Not BLAS, whose rounding depends on the batch.
                logits = np.einsum("qf,cf->qc", table.astype(np.float64), fitted[:, :-1])
                scores[:, setting, present] = softmax(logits + fitted[:, -1], axis=1)
            else:
                scores[:, setting, present] = fitted.predict_proba(table)
        return scores

    def _table(self, supports: Floats, X: Floats) -> Floats:
        """With two classes, the second support adds nothing."""
        table = (supports[..., 0] if supports.shape[2] == 2 else supports).reshape(len(X), -1)
        return np.hstack([table, X]) if self.passthrough else np.ascontiguousarray(table)
