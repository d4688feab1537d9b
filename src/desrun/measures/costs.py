"""What each kind of mistake costs."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from desrun.core.arrays import Array, Floats
from desrun.core.errors import InputError, check_number
from desrun.core.values import match_categories
from desrun.measures.answers import class_position

Costs = Mapping[Any, Any] | Sequence[Sequence[float]]


def cost_matrix(costs: Costs, classes: Array) -> Floats:
    """The cost of each answer (column) for a row of each true class (row).

    Parameters
    ----------
    costs : dict or list of lists
        ``{"sick": 5}`` is the cost of any wrong answer for a row of that class, and
        ``{"sick": {"well": 5}}`` that of one answer. Other mistakes cost 1, and right answers 0.
        A list of lists is the whole matrix, in the order of `classes`.
    classes : ndarray
        The labels, sorted. A class that `costs` names may be absent, as it can be from a fold.

    Returns
    -------
    ndarray of shape (n_classes, n_classes)
    """
    size = len(classes)
    if not isinstance(costs, Mapping):
        cells = np.array(costs, dtype=object)
        if cells.shape != (size, size):
            raise InputError(
                f"costs={costs} must be {size} lists of {size} numbers, or give the cost of "
                f"missing a class, as in costs={{{classes[-1]}:5}}"
            )
        return np.array([[_checked(cost) for cost in row] for row in cells])
    matrix = 1 - np.eye(size)
    for label, cost in costs.items():
        true = _place(label, classes)
        if isinstance(cost, Mapping):
            for answer, each in cost.items():
                matrix[true, _place(answer, classes)] = _checked(each)
        else:
            matrix[true] *= _checked(cost)
    return matrix


def costs_by_class(costs: Costs, classes: Array) -> Mapping[Any, Any]:
    """`costs`, checked against all of a dataset's `classes`, in a form that suits any of them."""
    matrix = cost_matrix(costs, classes)
    if not isinstance(costs, Mapping):
        names = list(map(str, classes))
        rows = (dict(zip(names, row, strict=True)) for row in matrix.tolist())
        return dict(zip(names, rows, strict=True))
    for label, cost in costs.items():
        for named in (label, *cost) if isinstance(cost, Mapping) else (label,):
            class_position("costs", named, classes)
    return costs


def _place(label: object, classes: Array) -> slice:
    """It is empty if the class is absent."""
    position = int(match_categories([label], classes)[0])
    return slice(max(position, 0), position + 1)


def _checked(cost: Any) -> float:
    check_number("costs", cost, 0, 1e12)
    return float(cost)
