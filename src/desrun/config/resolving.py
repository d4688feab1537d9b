"""From composed files and the user's values to a plain, checked configuration."""

import copy
from collections.abc import Container, Mapping
from typing import Any

from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from desrun.config.choices import PACKAGED, Choice, read_yaml
from desrun.config.defaults import lookup
from desrun.config.hydra_settings import resolving_with
from desrun.config.loader import Composed
from desrun.config.overrides import Verbatim
from desrun.config.schemas import checked, file_defaults
from desrun.core.errors import InputError


def with_values(
    composed: Mapping[str, Any],
    values: Mapping[str, Any],
    names: Mapping[str, str | None],
    dataset: Choice | None,
) -> dict[str, Any]:
    """A copy of `composed` with the user's `values` in it, and every default filled in."""
    written = copy.deepcopy(dict(composed))
    # A user's dataset names a file, unless it builds on one of the catalogue and so has its name.
    own = written.get("dataset") or {}
    is_users = dataset is None or not dataset.is_packaged
    if is_users and ("path" in own or not {"name", "scaling"} <= set(own)):
        written["dataset"] = file_defaults() | {"name": names["dataset"]} | own
    for group in ("method", "pool"):
        _apply_defaults_of(written.get(group), written, values)
    for key, value in values.items():
        set_value(written, key, copy.deepcopy(value) if isinstance(value, dict | list) else value)
    return written


def resolve(
    written: dict[str, Any], composed: Composed, protocols: Mapping[str, Choice]
) -> dict[str, Any]:
    """Plain values, with interpolations resolved and types checked."""
    with resolving_with(composed.hydra):
        resolved = _Resolver(written, composed).resolved(written, "")
    return checked(resolved, composed.chosen, protocols)


def set_value(tree: dict[str, Any], key: str, value: Any) -> None:
    """Set a dotted `key` as Hydra's `++` would: a dict is merged into one that is there."""
    *parents, last = key.split(".")
    node: Any = tree
    try:
        for part in parents:
            place = int(part) if isinstance(node, list) else part
            if isinstance(node, dict) and not isinstance(node.get(place), dict | list):
                node[place] = {}
            node = node[place]
        if isinstance(node, list):
            node[int(last)] = value
        elif isinstance(value, dict) and isinstance(node.get(last), dict):
            node[last] = _merged(node[last], value)
        else:
            node[last] = value
    except (ValueError, LookupError, TypeError) as error:
        raise InputError(f"{key} does not name an item of that list") from error


def _merged(earlier: dict[Any, Any], later: dict[Any, Any]) -> dict[Any, Any]:
    both = [
        key for key in later if isinstance(later[key], dict) and isinstance(earlier.get(key), dict)
    ]
    return earlier | later | {key: _merged(earlier[key], later[key]) for key in both}


def _apply_defaults_of(node: Any, written: dict[str, Any], values: Mapping[str, Any]) -> None:
    """A method's or a pool's `_defaults_` hold wherever nothing else has set the key."""
    if not isinstance(node, dict):
        return
    standard = read_yaml(PACKAGED / "config.yaml")
    for key, value in node.get("_defaults_", {}).items():
        is_set = any(each.partition(".")[0] == key for each in values)
        if is_set or written.get(key) != standard.get(key):
            continue
        written[key] = default_search(node, values) if key == "search" else value


def default_search(method: Mapping[str, Any], asked: Container[str]) -> dict[str, Any]:
    """The search in a method's `_defaults_`, less the parameters that a file or the user fixes."""
    search = method.get("_defaults_", {}).get("search") or {}
    return {
        name: values
        for name, values in search.items()
        if name not in method and f"method.{name}" not in asked
    }


class _Resolver:
    """Looks up a plain `${a.b}` itself, and leaves anything harder to OmegaConf, which is slow."""

    def __init__(self, written: dict[str, Any], composed: Composed) -> None:
        self._written = written
        self._composed = composed
        self._config: Any = None

    def resolved(self, value: Any, key: str) -> Any:
        if isinstance(value, Verbatim):
            return value.value
        prefix = f"{key}." if key else ""
        if isinstance(value, dict):
            return {name: self.resolved(item, f"{prefix}{name}") for name, item in value.items()}
        if isinstance(value, list):
            return [self.resolved(item, f"{prefix}{at}") for at, item in enumerate(value)]
        if not isinstance(value, str) or key.startswith("dataset.missing"):
            return value
        if value == "???":
            raise InputError(f"{key} must have a value")
        if "${" not in value:
            return value
        found = lookup(self._written, value)
        is_plain = isinstance(found, int | float | None) or (
            isinstance(found, str) and "$" not in found
        )
        return found if is_plain and found != "???" else self._by_omegaconf(key)

    def _by_omegaconf(self, key: str) -> Any:
        try:
            if self._config is None:
                hydra = {"hydra": self._composed.hydra} if "${hydra." in str(self._written) else {}
                self._config = OmegaConf.create(_escaped(self._written) | hydra)
            value = OmegaConf.select(self._config, key, throw_on_missing=True)
            return (
                OmegaConf.to_container(value, resolve=True) if OmegaConf.is_config(value) else value
            )
        except OmegaConfBaseException as error:
            raise InputError(f"{key}: {str(error).splitlines()[0]}") from error


def _escaped(value: Any, verbatim: bool = False) -> Any:
    """`value` as OmegaConf can hold it. Python objects are left out."""
    if isinstance(value, Verbatim):
        return _escaped(value.value, verbatim=True)
    if isinstance(value, dict):
        return {key: _escaped(item, verbatim) for key, item in value.items()}
    if isinstance(value, list):
        return [_escaped(item, verbatim) for item in value]
    if isinstance(value, str):
        return value.replace("${", r"\${") if verbatim else value
    return value if isinstance(value, int | float) else None
