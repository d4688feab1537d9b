"""Typed schemas of the configuration. A method's or a pool's schema is its class's signature."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from functools import cache
from pathlib import Path
from typing import Any, cast

from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException, ValidationError

from desrun.config.choices import PACKAGED, choices
from desrun.core.errors import InputError, check_choice, nearest


@dataclass
class Settings:
    dataset: Any
    method: Any
    pool: Any
    protocol: Any
    experiment: Any
    seed: int
    scaling: str
    selection_set: str
    metric: str
    neighbourhood: str
    results_dir: str
    data_dir: str | None
    n_jobs: int
    force: bool


@dataclass
class CatalogueDataset:
    name: str | None
    protocol: str | None
    selection_set: str
    scaling: str
    subspace_size: int | None
    subspace_members: int


@dataclass
class FileDataset(CatalogueDataset):
    path: str | None
    test_path: str | None
    target: Any
    drop: Any
    groups: Any
    categorical: Any
    numeric: Any
    format: str | None
    encoding: str | None
    delimiter: str | None
    decimal: str | None
    thousands: str | None
    header: Any
    skip_rows: int | None
    missing: Any
    sheet: Any
    member: str | None


@dataclass
class ProtocolSettings:
    folds: int | None
    test_fraction: float | None
    predefined: bool
    repeats: int


def resolve(
    config: DictConfig, chosen: Mapping[str, str | None], folders: Sequence[Path]
) -> dict[str, Any]:
    """Plain values, with interpolations resolved and every group's defaults filled in."""
    OmegaConf.set_struct(config, False)
    for field in fields(Settings):
        if field.name not in config and field.name not in ("protocol", "experiment"):
            raise InputError(f"{field.name} must have a value")
    # A user's dataset names a file, unless it builds on one of the catalogue and so has its name.
    is_file = chosen["dataset"] == "file" or (
        not (PACKAGED / "dataset" / f"{chosen['dataset']}.yaml").is_file()
        and ("path" in config.dataset or not {"name", "scaling"} <= set(config.dataset))
    )
    if is_file:
        defaults = _packaged("_base") | _packaged("file") | {"name": chosen["dataset"]}
        config.dataset = OmegaConf.merge(defaults, config.dataset)
    try:
        values = {str(key): _plain(config[key]) for key in config if key != "hydra"}
    except OmegaConfBaseException as error:
        raise InputError(f"{error.full_key}: {str(error).splitlines()[0]}") from error

    _check_placed(values)
    values = _typed(Settings, values, "")
    for group in ("method", "pool"):
        if not isinstance(values.get(group), dict) or "_target_" not in values[group]:
            raise InputError(f"{group}={chosen[group]} needs a _target_: the class to build")
        values[group] = {"name": chosen[group]} | values[group]
    values["dataset"] = _dataset(values["dataset"], chosen["dataset"], is_file)
    protocol = values.get("protocol") or {}
    if chosen["protocol"] is None and (values["dataset"]["protocol"] or protocol):
        protocol = default_protocol(values["dataset"], folders) | protocol
    values["protocol"] = _typed(ProtocolSettings, protocol, "protocol.") or None
    return values


def default_protocol(dataset: Mapping[str, Any], folders: Sequence[Path]) -> dict[str, Any]:
    files, name = choices("protocol", folders), dataset["protocol"] or "10fold"
    check_choice("dataset.protocol", name, files)
    return dict(_plain(OmegaConf.load(files[name])))


def unknown_key(key: str, known: Sequence[str]) -> InputError:
    hint = f"did you mean {nearest(key, known)}?" if known else "there are none here"
    return InputError(f"{key} is not a setting; {hint}")


def _check_placed(values: Mapping[str, Any]) -> None:
    """`k=3` for `method.k=3` is a likelier slip than a misspelt top-level key."""
    for key in values.keys() - {field.name for field in fields(Settings)}:
        for group in ("method", "pool", "dataset"):
            if isinstance(values[group], dict) and key in values[group]:
                raise unknown_key(key, [f"{group}.{key}"])


def _dataset(values: dict[str, Any], choice: str | None, is_file: bool) -> dict[str, Any]:
    if is_file:
        values = _typed(FileDataset, values, "dataset.")
        if values["path"] is None:
            raise InputError(f"dataset={choice} needs dataset.path, as in dataset.path=my.csv")
        return values
    for field in fields(FileDataset)[len(fields(CatalogueDataset)) :]:
        if field.name in values:
            raise InputError(
                f"dataset.{field.name} is for your own file (dataset=file dataset.path=my.csv), "
                f"and dataset={choice} is not one"
            )
    if not values.get("name"):
        raise InputError(f"dataset={choice} needs a dataset.name or a dataset.path")
    return _typed(CatalogueDataset, values, "dataset.")


def _typed(schema: type, values: Mapping[str, Any], prefix: str) -> dict[str, Any]:
    """`values`, converted to the schema's types. Nested and free-form values pass through."""
    types = {field.name: field.type for field in fields(schema)}
    typed, node = dict(values), _node(schema)
    for key, value in values.items():
        if key not in types:
            raise unknown_key(prefix + key, [prefix + name for name in types])
        if types[key] is Any or (isinstance(value, str) and isinstance("", cast(type, types[key]))):
            continue  # Text is not assigned: OmegaConf would read a `${` in it a second time.
        try:
            node[key] = value
        except ValidationError as error:
            raise InputError(f"{prefix}{key}={value!r} must be {_kind(types[key])}") from error
        typed[key] = node[key]
    return typed


def _kind(annotation: Any) -> str:
    kinds = {"bool": "true or false", "int": "a whole number", "float": "a number", "str": "text"}
    return next(words for name, words in kinds.items() if name in str(annotation))


@cache
def _node(schema: type) -> DictConfig:
    return cast(DictConfig, OmegaConf.structured(schema))


@cache
def _packaged(name: str) -> dict[str, Any]:
    values = _plain(OmegaConf.load(PACKAGED / "dataset" / f"{name}.yaml"))
    return {key: value for key, value in values.items() if key != "defaults"}


def _plain(value: Any) -> Any:
    if OmegaConf.is_config(value):
        return OmegaConf.to_container(value, resolve=True, throw_on_missing=True)
    return value
