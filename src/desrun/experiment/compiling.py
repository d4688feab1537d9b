"""A clock that stands still while numba compiles a kernel or loads it from disk."""

import threading
import time
from collections.abc import Callable
from typing import Any

from numba.core import event


class CompileFreeClock(event.Listener):
    """`on_compile` is called whenever a kernel is not on disk and has to be compiled."""

    def __init__(self) -> None:
        self.on_compile: Callable[[], None] = lambda: None
        self._lock = threading.Lock()
        self._depth = 0
        self._paused_at = 0.0
        self._paused_seconds = 0.0
        event.register("numba:compiler_lock", self)
        event.register("numba:compile", self)

    def __call__(self) -> float:
        return time.perf_counter() - self._paused_seconds

    def on_start(self, started: Any) -> None:
        if started.kind == "numba:compile":
            self.on_compile()
        with self._lock:
            if not self._depth:
                self._paused_at = time.perf_counter()
            self._depth += 1

    def on_end(self, ended: Any) -> None:
        with self._lock:
            self._depth -= 1
            if not self._depth:
                self._paused_seconds += time.perf_counter() - self._paused_at
