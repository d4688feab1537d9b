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
    """Compile with numba on first call, keep the result on disk, and run without the GIL.

    Parameters
    ----------
    **options
        Further options of `numba.njit`, such as `fastmath`.
    """
    # Not at the top: reading data and reports need the types above, not numba.
    import numba

    from desrun.core.kernel_cache import KernelCache

    def compile_on_first_call(function: _Function) -> _Function:
        compiled = numba.njit(nogil=True, error_model="numpy", **options)(function)
        compiled._cache = KernelCache(compiled)  # Where `cache=True` would put numba's own.
        return cast(_Function, compiled)

    return compile_on_first_call
