"""From `key=value` as users type it to overrides that Hydra's grammar accepts."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Glob, Override, Quote, QuotedString
from hydra.errors import HydraException

from desrun.config.choices import GROUPS, choices
from desrun.core.errors import InputError

_FOLDERS = {"results_dir", "data_dir"}
_FILES = {"dataset.path", "dataset.test_path"}
_LISTS = {f"dataset.{key}" for key in ("drop", "categorical", "numeric", "missing")}
_MARKS = {f"dataset.{key}" for key in ("delimiter", "decimal", "thousands")}
_NAMES = {f"dataset.{key}" for key in ("name", "target", "groups", "sheet", "member")}
_QUOTED = re.compile(r"""(['"]).*\1""", re.DOTALL)
_COLUMN_NUMBER = re.compile(r"0|-?[1-9][0-9]*")
_ITEM = re.compile(r"""\s*('[^']*'|"[^"]*"|[^,]+)""")


def key_of(override: str) -> str:
    return override.partition("=")[0].lstrip("+~")


def quote(text: str) -> str:
    return str(QuotedString(text, Quote.single).with_quotes())


def alternatives(argument: str, sweeping: bool, folders: Sequence[Path]) -> list[str]:
    """The override for each value that `argument` asks for: one, unless it is a sweep.

    Settings are forced in with `++`. The schemas and the estimators then judge the keys, so a
    classifier's parameter works without being listed in its YAML file.
    """
    if argument.startswith("~"):
        return [argument]
    key, (_, equals, value) = key_of(argument), argument.partition("=")
    if not (equals and key):
        raise InputError(f"{argument!r} is not of the form key=value; see desrun --help")
    prefix = "" if key in GROUPS else "++"
    if key.startswith(("hydra.", "hydra/")):
        prefix = argument[: argument.index(key)]
    if key in _FOLDERS | _FILES | _LISTS | _MARKS | _NAMES:
        values = _texts(key, value, sweeping)
    else:
        values = _values(key, value, folders)
    if len(values) > 1 and not sweeping:
        raise InputError(f"{argument} has several values; add -m to run each of them")
    return [f"{prefix}{key}={each}" for each in values]


def _texts(key: str, value: str, sweeping: bool) -> list[str]:
    """Paths and column names mean what they say, whatever characters they hold."""
    is_path = key in _FOLDERS | _FILES
    if is_path and not value:
        raise InputError(f"{key}= needs a path")
    if is_path and os.path.lexists(os.path.expanduser(value)):  # noqa: PTH111 (never raises)
        return [quote(_uninterpolated(value))]
    if key in _LISTS and value.startswith("[") and value.endswith("]"):
        lists = value[1:-1].split("],[") if sweeping else [value[1:-1]]
        return [_list(items) for items in lists]
    if key in _LISTS and value != "null":
        return [_list(value)]
    if sweeping and key in _FILES | _NAMES and "," in value:
        return [_text(item, numbers=not is_path) for item in _ITEM.findall(value)]
    return [_text(value, numbers=key in _NAMES)]


def _list(items: str) -> str:
    return f"[{','.join(_text(item.strip(), numbers=True) for item in _ITEM.findall(items))}]"


def _text(value: str, numbers: bool) -> str:
    as_typed = value == "null" or _QUOTED.fullmatch(value)
    return value if as_typed or (numbers and _COLUMN_NUMBER.fullmatch(value)) else quote(value)


def _uninterpolated(text: str) -> str:
    return text.replace("${", r"\${")


def _values(key: str, value: str, folders: Sequence[Path]) -> list[str]:
    if key in GROUPS and (value in ("", "null") or value[0] in "[{_"):  # Hydra would merge a list.
        raise InputError(f"{key}={value} needs a name, or -m {key}=a,b; see desrun list {key}")
    if re.fullmatch(r"[A-Za-z0-9_.-]+", value):  # Most are plain, and the parser is slow.
        return [value]
    override = _parse(key, value)
    if not override.is_sweep_override():
        return [value]
    if not override.is_discrete_sweep():
        raise InputError(f"{key}={value} is not a list of values; write them as a,b,c")
    if isinstance(pattern := override.value(), Glob):
        values = pattern.filter([name for name in choices(key, folders) if name != "file"])
    else:
        values = list(override.sweep_string_iterator())
    if not values:
        raise InputError(f"{key}={value} matches nothing")
    return values


def _parse(key: str, value: str) -> Override:
    try:
        return OverridesParser.create().parse_override(f"{key}={value}")
    except HydraException as error:
        raise InputError(
            f"{key}={value} cannot be read; text with special characters goes in quotes, "
            f"as \"{key}='...'\""
        ) from error
