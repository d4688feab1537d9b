"""What each kind of mistake costs."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from desrun.core.arrays import Array, Floats
from desrun.core.errors import InputError, check_number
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
        The labels, sorted.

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
        true = class_position("costs", label, classes)
        if isinstance(cost, Mapping):
            for answer, each in cost.items():
                matrix[true, class_position("costs", answer, classes)] = _checked(each)
        else:
            matrix[true] *= _checked(cost)
    return matrix


def _checked(cost: Any) -> float:
    check_number("costs", cost, 0, 1e12)
    return float(cost)
