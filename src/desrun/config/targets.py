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
from sklearn.base import clone

from desrun.config.defaults import flat_settings
from desrun.config.schemas import UnknownSettingError
from desrun.core.errors import InputError, nearest
from desrun.core.failures import describe
from desrun.experiment.identity import without_bytecode

SELECTION_SETTINGS = ("selection_set", "metric", "neighbourhood", "selection_fraction")
_NOT_PARAMETERS = ("name", "bound", "_defaults_")


def build_target(group: str, node: dict[str, Any], folders: Sequence[Path]) -> Any:
    """The object that a group's settings describe. For a given object, they are set on a copy."""
    spec = {key: value for key, value in node.items() if key not in _NOT_PARAMETERS}
    given = spec.pop("_given_", None)
    _check_parameters(group, spec, [folder / part for folder in folders for part in (group, "")])
    try:
        return _instantiated(spec) if given is None else _adjusted(group, given, spec)
    except InputError:
        raise
    except Exception as error:
        cause = error.__cause__ if isinstance(error, InstantiationException) else None
        raise InputError(f"{group}={node['name']}: {describe(cause or error)}") from error


def import_from(key: str, target: str, folders: Sequence[Path]) -> Any:
    """What the dotted name `target` means, looking in `folders` and the current one too."""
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
                f"{key}={target} is not known; did you mean {module}.{guess}?"
            ) from error
        cause = str(error) if isinstance(error, ImportError | SyntaxError) else describe(error)
        raise InputError(f"{key}={target} cannot be imported: {cause}") from error


def _instantiated(value: Any) -> Any:
    """Hydra's `instantiate` is slow and copies Python objects, so it gets only its special keys."""
    if isinstance(value, list):
        return [_instantiated(item) for item in value]
    if not isinstance(value, dict):
        return value
    if value.keys() & {"_partial_", "_args_", "_recursive_", "_convert_"}:
        return instantiate(value, _convert_=value.get("_convert_", "all"))
    built = {key: _instantiated(item) for key, item in value.items()}
    return pkgutil.resolve_name(built.pop("_target_"))(**built) if "_target_" in built else built


def _adjusted(group: str, given: Any, spec: dict[str, Any]) -> Any:
    if not spec:
        return given
    settings = flat_settings(group, _instantiated(spec))
    known = {f"{group}.{name.replace('__', '.')}": name for name in given.get_params()}
    if unknown := [key for key in settings if key not in known]:
        raise UnknownSettingError(unknown[0], known)
    return clone(given).set_params(**{known[key]: value for key, value in settings.items()})


def _check_parameters(key: str, node: Any, folders: Sequence[Path]) -> None:
    """Import each `_target_` under `node`, and refuse the keys that it does not take."""
    if not isinstance(node, dict | list):
        return
    children: dict[Any, Any] = dict(enumerate(node)) if isinstance(node, list) else node
    if "_target_" in children:
        target = import_from(f"{key}._target_", str(children["_target_"]), folders)
        accepted = inspect.signature(target).parameters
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
    return UnknownSettingError(f"{key}.{name}", namesakes or known)


@contextmanager
def _importable(package: str, folders: Sequence[Path]) -> Iterator[None]:
    """Let Python find `package` if it is the user's own, beside the YAML or where they stand."""
    if package in ("desrun", "sklearn"):
        yield
        return
    files = (folder / name for folder in folders for name in (f"{package}.py", package))
    own = next((path for path in files if path.is_file() or any(path.glob("*.py"))), None)
    if own is not None:
        if str(own.parent) not in sys.path:
            sys.path.append(str(own.parent))
        spec = find_spec(package)
        if own.is_file() and spec and not (spec.has_location and own.samefile(str(spec.origin))):
            raise InputError(f"{own} is hidden by another module named {package}; rename yours")
    with without_bytecode():
        yield
