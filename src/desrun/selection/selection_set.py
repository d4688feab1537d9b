"""The labelled rows on which the members are judged."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from desrun.core.arrays import Array, Bools, Floats, Ints
from desrun.core.memo import shared
from desrun.measures import MEASURES, Measure
from desrun.neighbors import Exclusion, Metric, Neighbours, farthest, search
from desrun.neighbors.matrix import Matrix

_LIMITED_SHARE = 100


@dataclass(frozen=True)
class SelectionSet:
    """Labelled rows, with the members' outputs on them.

    Attributes
    ----------
    X : ndarray or sparse array of shape (n_rows, n_columns)
    y : ndarray of shape (n_rows,)
        Each row's class. Classes are positions in the ensemble's `classes_`.
    n_classes : int
    outputs : ndarray of shape (n_rows, n_members)
        The class that each member gives each row.
    supports : ndarray of shape (n_rows, n_members, n_classes), optional
        The members' probabilities, if the selector needs them.
    groups : ndarray of shape (n_rows,), optional
    metric : Metric
    limited : bool
        Whether only rows close to the nearest one count as neighbours.
    seed : int
        For any chance that a selector needs.
    weights : ndarray of shape (n_rows,), optional
        The rows' `sample_weight`.
    measure, classes, positive
        For `Selector.fit` only: the ensemble's `scoring`, and the labels and positive class that
        it needs. A saved model does not keep them.
    """

    X: Matrix
    y: Ints
    n_classes: int
    outputs: Ints
    supports: Floats | None = None
    groups: Ints | None = None
    metric: Metric = field(default_factory=Metric)
    limited: bool = False
    seed: int = 0
    weights: Floats | None = None
    measure: Measure = MEASURES["accuracy"]
    classes: Array | None = None
    positive: int | None = None

    def __getstate__(self) -> dict[str, object]:
        """A measure may hold functions that cannot be pickled."""
        return {name: value for name, value in vars(self).items() if name != "measure"}

    def __len__(self) -> int:
        return len(self.y)

    @cached_property
    def correct(self) -> Bools:
        """(rows, members): whether each member is right on each row."""
        correct: Bools = self.outputs == self.y[:, None]
        return correct

    @cached_property
    def group_of_row(self) -> Ints:
        """Each row's group; without groups, each row is its own."""
        return np.arange(len(self)) if self.groups is None else self.groups

    @property
    def fewest_neighbours(self) -> int:
        """The fewest neighbours that a row has once its own group is left out."""
        return len(self) - (1 if self.groups is None else int(np.bincount(self.groups).max()))

    def exclusion(self, own_rows: Ints | None) -> Exclusion | None:
        """For queries that are these rows of the set: bars each from itself and its group."""
        if own_rows is None:
            return None
        return Exclusion(self.group_of_row, self.group_of_row[own_rows, None])

    def neighbours(
        self, X: Matrix, depth: int, own_rows: Ints | None = None, n_jobs: int | None = 1
    ) -> Neighbours:
        """The `depth` nearest rows to each of `X`. See `exclusion` for `own_rows`."""
        exclude = self.exclusion(own_rows)

        def find() -> Neighbours:
            found = search(self.X, X, depth, self.metric, exclude, n_jobs)
            if not self.limited:
                return repeating_nearest(found, found.rows >= 0)
            nearest = found.distances[:, 0]
            spread = farthest(self.X, X, self.metric, exclude, n_jobs) - nearest
            limit = nearest + spread / _LIMITED_SHARE
            return repeating_nearest(found, found.distances < limit[:, None])

        how = (self.metric.name, self.metric.column_weights, self.limited, *(exclude or ()))
        return shared(lambda: ("neighbours", self.X, X, depth, *how), find)


def repeating_nearest(found: Neighbours, kept: Bools) -> Neighbours:
    """Fill the places that are not kept with the nearest row."""
    if kept.all():
        return found
    return Neighbours(*(np.where(kept, part, part[:, :1]) for part in found))
