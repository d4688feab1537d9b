"""Errors that the user can fix, worded to be shown without a traceback."""

from collections.abc import Iterable
from difflib import get_close_matches
from numbers import Integral, Real


class InputError(ValueError):
    """A setting or a file is at fault. The message is one line that names the cause."""


def nearest(word: object, choices: Iterable[object]) -> str:
    """The choice spelt most like `word`, whatever its letter case."""
    spellings = {str(choice).lower(): str(choice) for choice in choices}
    return spellings[get_close_matches(str(word).lower(), spellings, n=1, cutoff=0)[0]]


def check_choice(name: str, value: object, choices: Iterable[object]) -> None:
    """Require that `value` is one of `choices`. The message suggests the nearest."""
    options = list(choices)
    if value not in options:
        listed = f" (one of {', '.join(map(str, options))})" if len(options) <= 8 else ""
        raise InputError(
            f"{name}={value!r} is not known; did you mean {nearest(value, options)!r}?{listed}"
        )


def check_number(
    name: str,
    value: object,
    low: float,
    high: float = float("inf"),
    *,
    whole: bool = False,
    above: bool = False,
    also: tuple[object, ...] = (),
) -> None:
    """Require `low <= value <= high` (`low < value` if `above`), or one of the values `also`."""
    if isinstance(value, str | None) and value in also:
        return
    hint = ""
    if isinstance(value, Real) and not isinstance(value, bool):
        number = float(value)
        in_range = (low < number if above else low <= number) and number <= high
        if in_range and (isinstance(value, Integral) or not whole):
            return
        if number > high or (number < low and not above):
            hint = f"; the nearest valid value is {min(max(number, low), high):g}"
    kind = "whole number" if whole else "number"
    wanted = f"a {kind} {'above' if above else 'of at least'} {low:g}"
    if high < float("inf"):
        wanted += f" and at most {high:g}"
    wanted += "".join(f", or {option!r}" for option in also)
    raise InputError(f"{name}={value!r} must be {wanted}{hint}")
