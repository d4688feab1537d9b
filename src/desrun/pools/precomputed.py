"""Members that live elsewhere, known only by their outputs."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator

from desrun.core.arrays import Array, Floats
from desrun.core.errors import InputError
from desrun.pools.pool import Outputs, Pool, PoolData, label_codes, merged_classes, one_hot


class Precomputed(BaseEstimator):  # type: ignore[misc]
    """Stands for members whose `outputs` are passed to `fit` and `predict` beside X.

    Outputs are labels, as (rows, members), or probabilities, as (rows, members, classes).
    `classes` names the probability columns; by default they are the sorted labels of y.
    """

    def __init__(self, classes: Any = None) -> None:
        self.classes = classes


class PrecomputedPool(Pool):
    def __init__(self, source: Precomputed, training: PoolData, outputs: Any) -> None:
        given = _checked(outputs, len(training.X))
        self.columns = training.classes if source.classes is None else np.asarray(source.classes)
        self.n_members: int = given.shape[1]
        classes = merged_classes(training.classes, self.columns if given.ndim == 3 else given)
        super().__init__(merged_classes(classes, self.columns), training.names, training.X.shape[1])

    def __len__(self) -> int:
        return self.n_members

    def _outputs(self, X: Floats, supports: bool, n_jobs: int | None) -> Outputs:
        raise InputError("a precomputed pool has no members to ask: pass outputs= beside X")

    def read(self, outputs: Any, n_rows: int, supports: bool) -> Outputs:
        given = _checked(outputs, n_rows)
        if given.shape[1] != self.n_members:
            raise InputError(f"outputs has {given.shape[1]} members; fit had {self.n_members}")
        if given.ndim == 2:
            labels = label_codes(given, self.classes_)
            return Outputs(labels, one_hot(labels, len(self.classes_)) if supports else None)
        if given.shape[2] != len(self.columns):
            raise InputError(
                f"outputs has {given.shape[2]} probability columns for {len(self.columns)} "
                "classes; name them with Precomputed(classes=...)"
            )
        if not ((given >= 0).all() and np.allclose(given.sum(axis=2), 1, atol=0.01)):
            raise InputError("each member's probabilities must be at least 0 and sum to 1")
        ordered = np.zeros((*given.shape[:2], len(self.classes_)), given.dtype)
        ordered[..., label_codes(self.columns, self.classes_)] = given
        labels = ordered.argmax(axis=2).astype(np.int32)
        return Outputs(labels, ordered.astype(np.float32, copy=False) if supports else None)


def _checked(outputs: Any, n_rows: int) -> Array:
    given = np.asarray(outputs)
    if given.ndim not in (2, 3) or len(given) != n_rows or not given.shape[1]:
        raise InputError(
            f"outputs must be ({n_rows} rows, members) labels or ({n_rows} rows, members, "
            f"classes) probabilities, not {'None' if outputs is None else given.shape}"
        )
    return given
