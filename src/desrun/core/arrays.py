"""Array types, and the one way that kernels are compiled."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]

_Function = TypeVar("_Function", bound=Callable[..., Any])


def kernel(**options: Any) -> Callable[[_Function], _Function]:
    """Compile with numba on first call, keep the result on disk, and run without the GIL."""
    import numba  # Not at the top: reading data and reports need the types above, not numba.

    decorator = numba.njit(cache=True, nogil=True, error_model="numpy", **options)
    return cast(Callable[[_Function], _Function], decorator)
