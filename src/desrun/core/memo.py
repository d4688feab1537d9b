"""A bounded, content-keyed store through which the jobs of a sweep share arrays."""

import hashlib
import time
from collections import OrderedDict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar, cast

import numpy as np

_Value = TypeVar("_Value")
_active: ContextVar["Memo | None"] = ContextVar("memo", default=None)


class Memo:
    """Keeps the most recently used values, each with the seconds that it took to compute.

    `clock()` advances by a value's recorded cost on every hit, so a timing taken with it is what
    the work would have cost alone. `timer` is the underlying clock.
    """

    def __init__(self, max_bytes: int, timer: Callable[[], float] = time.perf_counter) -> None:
        self.max_bytes = max_bytes
        self.saved_seconds = 0.0
        self._timer = timer
        self._bytes = 0
        self._entries: OrderedDict[bytes, tuple[Any, float, int]] = OrderedDict()

    def clock(self) -> float:
        return self._timer() + self.saved_seconds

    @contextmanager
    def active(self) -> Iterator[None]:
        """Let `shared` use this store in the calling thread."""
        token = _active.set(self)
        try:
            yield
        finally:
            _active.reset(token)

    def get(self, key: bytes, compute: Callable[[], _Value]) -> _Value:
        if key in self._entries:
            self._entries.move_to_end(key)
            value, seconds, _ = self._entries[key]
            self.saved_seconds += seconds
            return cast(_Value, value)
        start = self.clock()
        computed = compute()
        size = _size(computed)
        if size <= self.max_bytes:
            self._entries[key] = (computed, self.clock() - start, size)
            self._bytes += size
            while self._bytes > self.max_bytes:
                self._bytes -= self._entries.popitem(last=False)[1][2]
        return computed


def shared(key: Callable[[], tuple[Any, ...]], compute: Callable[[], _Value]) -> _Value:
    """`compute()`, or its earlier result for an equal key. Callers must not modify the value."""
    memo = _active.get()
    return compute() if memo is None else memo.get(digest(*key()), compute)


def is_sharing() -> bool:
    """Whether `shared` keeps what it computes, in the calling thread."""
    return _active.get() is not None


def digest(*parts: Any) -> bytes:
    """A hash of arrays and sparse matrices by content, and of plain values by their repr."""
    state = hashlib.sha256()
    for part in parts:
        if isinstance(part, np.ndarray):
            state.update(f"{part.dtype}{part.shape}".encode())
            state.update(np.ascontiguousarray(part).data)
        elif _is_sparse(part):
            state.update(digest(part.shape, *_sparse_arrays(part)))
        else:
            state.update(f"{part!r};".encode())
    return state.digest()


def _size(value: Any) -> int:
    if isinstance(value, tuple | list):
        return sum(map(_size, value))
    if _is_sparse(value):
        return _size(_sparse_arrays(value))
    return int(getattr(value, "nbytes", 64))


def _is_sparse(value: Any) -> bool:
    return hasattr(value, "tocsr")  # Asking scipy would import it for every command.


def _sparse_arrays(matrix: Any) -> tuple[Any, ...]:
    rows = matrix.tocsr()
    return rows.indptr, rows.indices, rows.data
