"""Errors as single lines."""

import os
import sys
import traceback
from pathlib import Path

import desrun
from desrun.core.errors import InputError
from desrun.core.values import printable


def describe(error: BaseException) -> str:
    """The cause in one line. HYDRA_FULL_ERROR=1 also prints the traceback, as in any Hydra app."""
    if os.environ.get("HYDRA_FULL_ERROR") == "1":
        traceback.print_exception(error)
    text = printable(" ".join(str(error).split()))
    if isinstance(error, InputError):
        return text
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    own = [
        frame for frame in traceback.extract_tb(error.__traceback__) if _is_users(frame.filename)
    ]
    place = f"{own[-1].filename}, line {own[-1].lineno}; " if own else ""
    return f"{type(error).__name__}: {text} ({place}HYDRA_FULL_ERROR=1 shows more)"


def _is_users(filename: str) -> bool:
    path = Path(filename)
    libraries = (sys.prefix, sys.base_prefix, str(Path(desrun.__file__).parent))
    return path.is_absolute() and not any(map(path.is_relative_to, libraries))
