"""Building what a `_target_` names, be it desrun's, a library's or the user's own."""

import inspect
import pkgutil
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from hydra.errors import InstantiationException
from hydra.utils import instantiate

from desrun.config.schemas import unknown_key
from desrun.core.errors import InputError, nearest
from desrun.core.failures import describe

SELECTION_SETTINGS = ("selection_set", "metric", "neighbourhood")
_NOT_PARAMETERS = ("name", "bound")


def flat_settings(key: str, value: Any) -> dict[str, Any]:
    """Dotted keys; a group's own key holds its name."""
    if not (isinstance(value, dict) and value):
        return {} if key.endswith(".n_jobs") else {key: value}
    flat: dict[str, Any] = {}
    for name, item in value.items():
        is_name = name == "name" and "." not in key
        flat.update({key: str(item)} if is_name else flat_settings(f"{key}.{name}", item))
    return flat


def build_target(group: str, node: dict[str, Any], folders: Sequence[Path]) -> Any:
    spec = {key: value for key, value in node.items() if key not in _NOT_PARAMETERS}
    _check_parameters(group, spec, [folder / part for folder in folders for part in (group, "")])
    try:
        return instantiate(spec, _convert_="all")
    except InstantiationException as error:
        raise InputError(f"{group}={node['name']}: {describe(error.__cause__ or error)}") from error


def _check_parameters(key: str, node: Any, folders: Sequence[Path]) -> None:
    """Import each `_target_` under `node`, and refuse the keys that it does not take."""
    if not isinstance(node, dict | list):
        return
    children: dict[Any, Any] = dict(enumerate(node)) if isinstance(node, list) else node
    if "_target_" in children:
        accepted = inspect.signature(_locate(key, str(children["_target_"]), folders)).parameters
        if not any(each.kind is each.VAR_KEYWORD for each in accepted.values()):
            for name in map(str, children):
                if name not in accepted and not name.startswith("_"):
                    raise _unknown_parameter(key, name, list(accepted), children)
    for name, child in children.items():
        _check_parameters(f"{key}.{name}", child, folders)


def _unknown_parameter(key: str, name: str, accepted: list[str], node: Any) -> InputError:
    """Suggest the same name elsewhere (`method.selector.k`, `metric`) before a similar one."""
    others = {each: value for each, value in node.items() if each != name}
    known = [*(f"{key}.{each}" for each in accepted), *flat_settings(key, others)]
    known = [each for each in known if not each.endswith("_")]
    namesakes = [each for each in (*known, *SELECTION_SETTINGS) if each.split(".")[-1] == name]
    return unknown_key(f"{key}.{name}", namesakes or known)


def _locate(key: str, target: str, folders: Sequence[Path]) -> Any:
    module, _, name = target.rpartition(".")
    try:
        with _importable(target.partition(".")[0], [*folders, Path.cwd()]):
            return pkgutil.resolve_name(target)
    except InputError:
        raise
    except Exception as error:
        if isinstance(error, AttributeError) and module in sys.modules:
            guess = nearest(name, dir(sys.modules[module]))
            raise InputError(
                f"{key}._target_={target} is not known; did you mean {module}.{guess}?"
            ) from error
        cause = str(error) if isinstance(error, ImportError | SyntaxError) else describe(error)
        raise InputError(f"{key}._target_={target} cannot be imported: {cause}") from error


@contextmanager
def _importable(package: str, folders: Sequence[Path]) -> Iterator[None]:
    """Let Python find `package` if it is the user's own, beside the YAML or where they stand."""
    files = (folder / name for folder in folders for name in (f"{package}.py", package))
    own = next((path for path in files if path.is_file() or any(path.glob("*.py"))), None)
    if own is None or package in ("desrun", "sklearn"):
        yield
        return
    if str(own.parent) not in sys.path:
        sys.path.append(str(own.parent))
    spec = find_spec(package)
    if own.is_file() and spec and not (spec.has_location and own.samefile(str(spec.origin))):
        raise InputError(f"{own} is hidden by another module named {package}; rename yours")
    # Python would take cached bytecode for the source after a quick edit of the same length.
    before, sys.dont_write_bytecode = sys.dont_write_bytecode, True
    try:
        yield
    finally:
        sys.dont_write_bytecode = before
