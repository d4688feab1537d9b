"""What every fitted pool offers: its members' outputs, as arrays."""

import uuid
from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.utils import check_array

from desrun.core.arrays import Array, Floats, Ints
from desrun.core.errors import InputError
from desrun.core.memo import shared


@dataclass(frozen=True)
class PoolData:
    """What a pool is built from. Labels are positions in `classes`."""

    X: Floats
    y: Ints
    classes: Array
    rows: Ints  # those that the members may train on, ascending
    names: Array | None  # of the columns, if X came as a DataFrame
    column_sources: Ints  # columns with one source encode one feature, and are drawn together


class Outputs(NamedTuple):
    labels: Ints  # (rows, members), as positions in the pool's classes
    supports: Floats | None = None  # (rows, members, classes), float32

    def take(self, rows: Ints | slice) -> "Outputs":
        return Outputs(self.labels[rows], None if self.supports is None else self.supports[rows])


class HeldOut(NamedTuple):
    """Outputs on the training rows, each from members that were trained without that row.

    Tuning needs more. When it scores row i, row i has helped to train the members that scored its
    neighbours. `unaware_of` gives the outputs of members trained without row i too.

    Attributes
    ----------
    outputs : Outputs
    retrained : Outputs, optional
        For tuning: several versions of `outputs`, along a first axis.
    version_of_row : ndarray of shape (n_rows,), optional
        The version whose members have not seen that row.
    groups, nearest_groups : ndarray of shape (n_rows,) and (n_rows, n_members), optional
        For 1-NN members: each row's group, and the group of the row whose label a member gave it.
        Leaving out any other group does not change that output.
    """

    outputs: Outputs
    retrained: Outputs | None = None
    version_of_row: Ints | None = None
    groups: Ints | None = None
    nearest_groups: Ints | None = None

    def unaware_of(
        self, own_rows: Ints, rows: Ints, plain: Array, retrained: Array, *rest: Ints
    ) -> Array:
        """Values on `rows` from members that were trained without the queries `own_rows`.

        Parameters
        ----------
        own_rows : ndarray of shape (n_queries,)
        rows : ndarray of shape (n_queries, n_neighbours)
        plain : ndarray of shape (n_queries, n_neighbours, n_members)
            The values that follow from `outputs`, already gathered.
        retrained : ndarray of shape (n_versions, n_rows, ...)
            The values that follow from each version.
        *rest : ndarray
            Indices into the further axes of `retrained`.

        Returns
        -------
        ndarray of shape (n_queries, n_neighbours, n_members)
        """
        assert self.version_of_row is not None
        where = self.version_of_row[own_rows, None], rows
        if rest:
            unaware: Array = retrained[*(index[..., None] for index in where), *rest]
        else:
            unaware = retrained[where]
        if self.nearest_groups is None or self.groups is None:
            return unaware
        used_the_query = self.nearest_groups[rows] == self.groups[own_rows, None, None]
        return np.where(used_the_query, unaware, plain)


class Pool(ABC):
    """Fitted members. A generated pool also has `rows_` and `features_`, one entry a member."""

    def __init__(self, classes: Array, names: Array | None, n_columns: int) -> None:
        self.classes_ = classes
        self.names = names
        self.n_columns = n_columns

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def _outputs(self, X: Floats, supports: bool, n_jobs: int | None) -> Outputs: ...

    def _held_out(
        self, training: PoolData, groups: Ints | None, supports: bool, tuning: bool, seed: int,
        n_jobs: int | None,
    ) -> HeldOut:  # fmt: skip
        raise InputError("this pool cannot be retrained, so it cannot be cross-fitted")

    @cached_property
    def _token(self) -> str:
        """Jobs that share a trained pool share this very object, so its identity is a key."""
        return uuid.uuid4().hex

    def outputs(self, X: Floats, supports: bool = False, n_jobs: int | None = 1) -> Outputs:
        return shared(
            lambda: ("outputs", self._token, X, supports),
            lambda: self._outputs(X, supports, n_jobs),
        )

    def held_out(
        self, training: PoolData, groups: Ints | None, supports: bool, tuning: bool, seed: int,
        n_jobs: int | None,
    ) -> HeldOut:  # fmt: skip
        """`training` is what the pool was trained on. Rows of a group are held out together."""
        return shared(
            lambda: ("held out", self._token, groups, supports, tuning, seed),
            lambda: self._held_out(training, groups, supports, tuning, seed, n_jobs),
        )

    def predict(self, X: Any) -> Array:
        """Every member's label, as (rows, members)."""
        labels: Array = self.classes_[self.outputs(self._read(X)).labels]
        return labels

    def predict_proba(self, X: Any) -> Floats:
        """(rows, members, classes). A member without probabilities gives 1 to its label."""
        return np.asarray(self.outputs(self._read(X), supports=True).supports)

    def _read(self, X: Any) -> Floats:
        if self.names is not None and isinstance(X, pd.DataFrame):
            X = X[list(self.names)]
        values: Floats = check_array(X, dtype=np.float64, order="C")
        if values.shape[1] != self.n_columns:
            raise InputError(f"X has {values.shape[1]} columns; the pool needs {self.n_columns}")
        return values


def one_hot(labels: Ints, n_classes: int) -> Floats:
    return np.asarray(labels[..., None] == np.arange(n_classes), np.float32)


def label_codes(labels: Any, classes: Array) -> Ints:
    """Positions in `classes`, which is sorted."""
    labels = np.asarray(labels)
    try:
        codes = np.minimum(np.searchsorted(classes, labels), len(classes) - 1)
        unknown = labels[classes[codes] != labels]
    except TypeError:
        unknown = labels.ravel()
    if len(unknown):
        raise InputError(
            f"a member answered {unknown.tolist()[0]!r}, which is not among the classes "
            f"{classes.tolist()[:10]}"
        )
    return np.asarray(codes, np.int32)


def merged_classes(classes: Array, answers: Any) -> Array:
    """`classes`, and in their type any others that members can answer with."""
    extra = set(np.asarray(answers).ravel().tolist()) - set(classes.tolist())
    is_text = isinstance(classes.tolist()[0], str)
    for label in extra:
        if isinstance(label, str) != is_text or (isinstance(label, float) and label % 1 != 0):
            raise InputError(
                f"a member answers {label!r}, unlike the labels of y, {classes.tolist()[:10]}; "
                "members must answer with y's labels"
            )
    merged = sorted([*classes.tolist(), *extra])
    return np.array(merged, dtype=None if classes.dtype.kind == "U" else classes.dtype)
