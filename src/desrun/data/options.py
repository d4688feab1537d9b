"""The settings that say how a file is written. Each is detected unless it is given."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self

from desrun.core.errors import InputError, check_choice, check_number, nearest
from desrun.data.dataset import Layout

FORMATS = ("csv", "arff", "keel", "libsvm", "xlsx", "parquet", "npz")
# A bare comma or space cannot be typed in a command-line override, so marks also go by name.
_MARKS = {"comma": ",", "point": ".", "semicolon": ";", "tab": "\t", "space": " ", "pipe": "|"}
_SETTINGS = (
    "format",
    "encoding",
    "delimiter",
    "decimal",
    "thousands",
    "header",
    "skip_rows",
    "missing",
    "sheet",
    "member",
)


@dataclass(frozen=True)
class Options:
    format: str | None = None
    encoding: str | None = None
    delimiter: str | None = None
    decimal: str | None = None
    thousands: str | None = None
    header: int | None = None  # The number of header rows.
    skip_rows: int | None = None
    missing: tuple[str, ...] = ()
    sheet: str | int | None = None
    member: str | None = None
    # Set by the readers, not by users.
    verbatim: tuple[str | int, ...] = ()  # Columns to keep as text, even if they hold numbers.
    like: Layout | None = None  # An earlier file that this one should resemble.

    @classmethod
    def checked(cls, **settings: Any) -> Self:
        for key in settings:
            if key not in _SETTINGS:
                raise InputError(
                    f"{key} is not a setting for reading a file; did you mean "
                    f"{nearest(key, _SETTINGS)!r}? (one of {', '.join(_SETTINGS)})"
                )
        given = {key: value for key, value in settings.items() if value is not None}
        if "format" in given:
            check_choice("dataset.format", given["format"], FORMATS)
        for key in given.keys() & {"delimiter", "decimal", "thousands"}:
            given[key] = _mark(key, str(given[key]))
        if "decimal" in given:
            check_choice("dataset.decimal", given["decimal"], ".,")
            if given["decimal"] == given.get("thousands"):
                raise InputError("dataset.decimal and dataset.thousands must differ")
        if isinstance(given.get("header"), bool):
            given["header"] = int(given["header"])
        for key in given.keys() & {"header", "skip_rows"}:
            check_number(f"dataset.{key}", given[key], 0, whole=True)
        for key in given.keys() & {"encoding", "member"}:
            given[key] = str(given[key])
        given["missing"] = tuple(str(word).strip() for word in several(given.get("missing")))
        return cls(**given)


def several(value: Any) -> tuple[Any, ...]:
    """A setting that takes nothing, one value or a list, as a tuple."""
    if value is None:
        return ()
    return tuple(value) if isinstance(value, Iterable) and not isinstance(value, str) else (value,)


def _mark(key: str, value: str) -> str:
    mark = "\t" if value == r"\t" else _MARKS.get(value.lower(), value)
    if len(mark) != 1 or not mark.isascii() or mark.isalnum() or mark in '"\r\n\0':
        raise InputError(f"dataset.{key}={value!r} must be one mark, or one of {', '.join(_MARKS)}")
    return mark
