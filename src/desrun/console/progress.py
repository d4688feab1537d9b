"""Progress bars and notices."""

import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from tqdm import tqdm

from desrun.core.values import printable

tqdm.monitor_interval = 0  # No thread of its own.


def print_lines(text: str, error: bool = False) -> None:
    """Print lines without tearing a bar. Control characters in them are shown, not obeyed."""
    stream = sys.stderr if error else sys.stdout
    tqdm.write("\n".join(map(printable, text.split("\n"))), stream)
    stream.flush()


def bar(label: str, total: int, **options: Any) -> tqdm:
    """A bar on standard error that disappears when it is closed."""
    # Without miniters, a burst of quick jobs would freeze the bar through the slow ones after it.
    return tqdm(desc=printable(label), total=total, leave=False, miniters=1, **options)


@contextmanager
def brief_warnings() -> Iterator[None]:
    """Show each warning once and in one line, however many folds raise it."""
    seen = set()

    def show(message: Warning | str, *_: object, **__: object) -> None:
        text = str(message).strip().partition("\n")[0]
        if text not in seen:
            seen.add(text)
            print_lines(f"warning: {text}", error=True)

    with warnings.catch_warnings():
        warnings.showwarning = show
        yield
