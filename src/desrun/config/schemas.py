"""The keys and types of the configuration. A method's or a pool's are its class's signature.

The keys are those of conf/config.yaml and conf/dataset/file.yaml. Only types are listed here.
"""

from collections.abc import Iterable, Mapping
from functools import cache
from typing import Any

from omegaconf import BooleanNode, FloatNode, IntegerNode, StringNode
from omegaconf.errors import ValidationError

from desrun.config.choices import BUILT_GROUPS, GROUPS, PACKAGED, Choice, read_yaml
from desrun.core.errors import InputError, check_choice, nearest

# Each kind of value, and its keys. A question mark allows null. Other keys are checked where used.
_KINDS = {
    (IntegerNode, "a whole number"): """
        seed n_jobs search_trials? search_folds protocol.folds? protocol.repeats
        dataset.subspace_size? dataset.subspace_members dataset.cfs_above?
        dataset.skip_rows? dataset.openml?
    """,
    (FloatNode, "a number"): """
        selection_fraction train_fraction label_noise protocol.test_fraction?
    """,
    (BooleanNode, "true or false"): "force protocol.predefined protocol.ordered",
    (StringNode, "text"): """
        scaling selection_set metric neighbourhood results_dir data_dir?
        dataset.name? dataset.protocol? dataset.path? dataset.test_path?
    """,
}
_TYPES = {
    key.removesuffix("?"): (node, words, key.endswith("?"))
    for (node, words), keys in _KINDS.items()
    for key in keys.split()
}
_MAY_BE_ABSENT = ("protocol", "experiment")


class UnknownSettingError(InputError):
    """`key` is not among the `known` ones."""

    def __init__(self, key: str, known: Iterable[str]) -> None:
        names = list(known)
        hint = f"did you mean {nearest(key, names)}?" if names else "there are none here"
        super().__init__(f"{key} is not a setting; {hint}")
        self.key = key


def checked(
    values: dict[str, Any], chosen: Mapping[str, str | None], protocols: Mapping[str, Choice]
) -> dict[str, Any]:
    """Resolved `values`, converted to their types, with each group named."""
    known = [
        *GROUPS,
        *(key for key in read_yaml(PACKAGED / "config.yaml") if key not in ("defaults", "hydra")),
    ]
    for key in known:
        if key not in values and key not in _MAY_BE_ABSENT:
            raise InputError(f"{key} must have a value")
    _check_placed(values, known)
    values = _typed(values, known, "")
    for group in BUILT_GROUPS:
        node, is_needed = values[group], group in ("method", "pool")
        if not isinstance(node, dict) or (
            (node or is_needed) and not {"_target_", "_given_"} & set(node)
        ):
            raise InputError(f"{group}={chosen[group]} needs a _target_: the class to build")
        name = chosen[group]
        if name == "none" and node:  # A class was named in place of a file.
            name = node["_target_"].rpartition(".")[2]
        values[group] = {"name": name} | node
    values["dataset"] = _dataset(values["dataset"], chosen["dataset"])
    protocol = values.get("protocol") or {}
    if chosen["protocol"] is None and (values["dataset"]["protocol"] or protocol):
        protocol = default_protocol(values["dataset"], protocols) | protocol
    keys = [key.removeprefix("protocol.") for key in _TYPES if key.startswith("protocol.")]
    values["protocol"] = _typed(protocol, keys, "protocol.") or None
    return values


def default_protocol(dataset: Mapping[str, Any], protocols: Mapping[str, Choice]) -> dict[str, Any]:
    """The settings of the protocol that a dataset uses unless another is chosen."""
    name = dataset["protocol"] or ("time" if dataset.get("time") is not None else "10fold")
    check_choice("dataset.protocol", name, protocols)
    return dict(protocols[name].values)


@cache
def common_defaults() -> dict[str, Any]:
    """The settings that every dataset has."""
    return {"name": None} | read_yaml(PACKAGED / "dataset" / "_base.yaml")


@cache
def file_defaults() -> dict[str, Any]:
    """The settings of a user's own data."""
    own = read_yaml(PACKAGED / "dataset" / "file.yaml")
    return common_defaults() | {key: value for key, value in own.items() if key != "defaults"}


def _check_placed(values: Mapping[str, Any], known: list[str]) -> None:
    """`k=3` for `method.k=3` is a likelier slip than a misspelt top-level key."""
    for key in values.keys() - known:
        for group in ("method", "pool", "dataset"):
            if isinstance(values[group], dict) and key in values[group]:
                raise UnknownSettingError(key, [f"{group}.{key}"])


def _dataset(values: dict[str, Any], choice: str | None) -> dict[str, Any]:
    if "openml" in values and "path" in values:
        values = _typed(values, [*file_defaults(), "_given_"], "dataset.")
        origins = [key for key in ("path", "openml", "_given_") if values.get(key) is not None]
        if not origins:
            raise InputError(f"dataset={choice} needs dataset.path, as in dataset.path=my.csv")
        if len(origins) > 1:
            raise InputError(f"dataset.{origins[0]} names data, and so does dataset; give one")
        return values
    if misplaced := [key for key in values if key in file_defaults().keys() - common_defaults()]:
        raise InputError(
            f"dataset.{misplaced[0]} is for your own file (dataset=file dataset.path=my.csv), "
            f"and dataset={choice} is not one"
        )
    if not values.get("name"):
        raise InputError(f"dataset={choice} needs a dataset.name or a dataset.path")
    return _typed(values, list(common_defaults()), "dataset.")


def _typed(values: Mapping[str, Any], known: list[str], prefix: str) -> dict[str, Any]:
    typed = dict(values)
    for key, value in values.items():
        if key not in known:
            raise UnknownSettingError(f"{prefix}{key}", [prefix + name for name in known])
        node, words, may_be_null = _TYPES.get(prefix + key, (None, "", True))
        # Text is not converted: OmegaConf would read a `${` in it a second time.
        if node is None or (node is StringNode and isinstance(value, str)):
            continue
        try:
            typed[key] = _CONVERTERS[node, may_be_null].validate_and_convert(value)
        except ValidationError as error:
            raise InputError(f"{prefix}{key}={value!r} must be {words}") from error
    return typed


_CONVERTERS = {
    (node, optional): node("???", is_optional=optional) for node, _, optional in _TYPES.values()
}
