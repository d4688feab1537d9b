"""A bounded, content-keyed store through which the jobs of a sweep share arrays."""

import hashlib
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, NamedTuple, TypeVar, cast

import numpy as np

_Value = TypeVar("_Value")
_active: ContextVar["Memo | None"] = ContextVar("memo", default=None)
# A smaller value still counts as this large, or it would never be worth dropping.
_LEAST_BYTES = 2**20
# A full store is cut to this share of its bound, so that it is seldom sorted.
_SHARE_KEPT = 0.9


class _Entry(NamedTuple):
    value: Any
    seconds: float
    size: int
    worth: float


class Memo:
    """Keeps values, each with the seconds that it took to compute.

    When it is full, it drops those that save the fewest seconds for each byte. A value that is
    used starts from the worth of the last one dropped, so one that is no longer used leaves in
    the end. This is GreedyDual-Size (Cao and Irani 1997).

    `clock()` advances by a value's recorded cost on every hit, so a timing taken with it is what
    the work would have cost alone. `timer` is the underlying clock.
    """

    def __init__(self, max_bytes: int, timer: Callable[[], float] = time.perf_counter) -> None:
        self.max_bytes = max_bytes
        self.saved_seconds = 0.0
        self._timer = timer
        self._bytes = 0
        self._entries: dict[bytes, _Entry] = {}
        self._dropped_worth = 0.0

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
            value, seconds, size, _ = self._entries.pop(key)
            self._bytes -= size
            self.saved_seconds += seconds
        else:
            start = self.clock()
            value = compute()
            seconds, size = self.clock() - start, _size(value)
        if size <= self.max_bytes:
            worth = self._dropped_worth + seconds / max(size, _LEAST_BYTES)
            self._entries[key] = _Entry(value, seconds, size, worth)
            self._bytes += size
        if self._bytes > self.max_bytes:
            self._make_room()
        return cast(_Value, value)

    def _make_room(self) -> None:
        for key, entry in sorted(self._entries.items(), key=lambda item: item[1].worth):
            if self._bytes <= _SHARE_KEPT * self.max_bytes:
                return
            del self._entries[key]
            self._bytes, self._dropped_worth = self._bytes - entry.size, entry.worth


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
