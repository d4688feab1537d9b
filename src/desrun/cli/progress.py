"""Progress bars and notices, on standard error."""

import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Self

from tqdm import tqdm

from desrun.experiment import Observer

tqdm.monitor_interval = 0  # No thread of its own.


def say(text: str, error: bool = False) -> None:
    """Print a line without tearing a bar."""
    stream = sys.stderr if error else sys.stdout
    tqdm.write(text, stream)
    stream.flush()


class Bars(Observer):
    """A bar of folds and, for a fit that takes over a second, one of its steps."""

    _said_compiling = False

    def __init__(self, label: str, shown: bool = True) -> None:
        self.computed = 0
        self._label = label
        self._shown = shown
        self._folds: Any = None
        self._steps: Any = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for bar in (self._steps, self._folds):
            if bar is not None:
                bar.close()

    def waiting(self) -> None:
        say(f"{self._label}: waiting for another process that is running it", error=True)

    def compiling(self) -> None:
        if not Bars._said_compiling:
            Bars._said_compiling = True
            say("Compiling for this machine: a few seconds, on first use only.", error=True)

    def folds(self, done: int, total: int) -> None:
        if self._steps is not None:
            self._steps.close()
            self._steps = None
        if self._folds is None:
            # In a log the bar starts with the first fold, so that an early error stands alone.
            timing = {"delay": 0 if sys.stderr.isatty() else 1e-6, "mininterval": 0}
            self._folds = self._bar(self._label, total, initial=done, unit="fold", **timing)
        else:
            self.computed += 1
            self._folds.update()

    def fitting(self, done: int, total: int) -> None:
        if self._steps is None:
            interval = 0.1 if sys.stderr.isatty() else 3
            self._steps = self._bar("fitting", total, delay=1, mininterval=interval, unit="step")
        self._steps.total = total
        self._steps.update(done - self._steps.n)

    def _bar(self, label: str, total: int, **options: Any) -> Any:
        return tqdm(desc=label, total=total, leave=False, disable=not self._shown, **options)


@contextmanager
def brief_warnings() -> Iterator[None]:
    """Show each warning once and in one line, however many folds raise it."""
    seen = set()

    def show(message: Warning | str, *_: Any, **__: Any) -> None:
        text = str(message).strip().partition("\n")[0]
        if text not in seen:
            seen.add(text)
            say(f"warning: {text}", error=True)

    with warnings.catch_warnings():
        warnings.showwarning = show
        yield
