"""Giving every part of an estimator its own seed."""

from typing import TypeVar

import numpy as np
from sklearn.base import clone

_Estimator = TypeVar("_Estimator")


def seeded(estimator: _Estimator, rng: np.random.Generator) -> _Estimator:
    """A copy of `estimator` in which every `random_state` left unset is drawn from `rng`."""
    copy = clone(estimator, safe=False)
    parameters = copy.get_params() if hasattr(copy, "get_params") else {}
    for name, value in parameters.items():
        if name.rpartition("__")[2] == "random_state" and value is None:
            copy.set_params(**{name: int(rng.integers(2**31))})
    result: _Estimator = copy
    return result
