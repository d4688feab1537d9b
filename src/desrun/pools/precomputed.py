"""Members that live elsewhere, known only by their outputs."""

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator

from desrun.core.arrays import Array
from desrun.core.errors import InputError
from desrun.neighbors.matrix import Matrix
from desrun.pools.pool import Outputs, Pool, PoolData, label_codes, merged_classes, one_hot


class Precomputed(BaseEstimator):  # type: ignore[misc]
    """Stands for members whose `outputs` are passed to `fit` and `predict` beside X.

    Outputs are labels, as (rows, members), or probabilities, as (rows, members, classes). X then
    serves only to find neighbours.

    Parameters
    ----------
    classes : array-like, optional
        The label of each probability column. By default, the sorted labels of y.

    Examples
    --------
    >>> from desrun import KNORA, DynamicEnsemble
    >>> X, y = [[0], [1], [8], [9]], ["a", "a", "b", "b"]
    >>> model = DynamicEnsemble(KNORA(k=1), Precomputed()).fit(X, y, outputs=[["a", "b"]] * 4)
    >>> model.predict([[7]], outputs=[["a", "b"]]).tolist()
    ['b']
    """

    def __init__(self, classes: ArrayLike | None = None) -> None:
        self.classes = classes


class PrecomputedPool(Pool):
    """A pool that only checks and orders the outputs that it is given.

    Parameters
    ----------
    source : Precomputed
    training : PoolData
    outputs : array-like
        The members' outputs on `training.X`.
    """

    def __init__(self, source: Precomputed, training: PoolData, outputs: ArrayLike | None) -> None:
        given = _checked(outputs, len(training.y))
        self.columns = training.classes if source.classes is None else np.asarray(source.classes)
        self.n_members: int = given.shape[1]
        classes = merged_classes(training.classes, self.columns if given.ndim == 3 else given)
        super().__init__(merged_classes(classes, self.columns), training.names, training.X.shape[1])

    def __len__(self) -> int:
        return self.n_members

    def _outputs(self, X: Matrix, supports: bool, n_jobs: int | None) -> Outputs:
        raise InputError("a precomputed pool has no members to ask: pass outputs= beside X")

    def read(self, outputs: ArrayLike | None, n_rows: int, supports: bool) -> Outputs:
        """A user's `outputs` for `n_rows` rows, with probabilities if `supports`."""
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


def _checked(outputs: ArrayLike | None, n_rows: int) -> Array:
    given = np.asarray(outputs)
    if given.ndim not in (2, 3) or len(given) != n_rows or not given.shape[1]:
        raise InputError(
            f"outputs must be ({n_rows} rows, members) labels or ({n_rows} rows, members, "
            f"classes) probabilities, not {'None' if outputs is None else given.shape}"
        )
    return given
