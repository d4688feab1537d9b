"""From settings, typed or given in Python, to one checked request for each job."""

import itertools
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from hydra.types import RunMode
from omegaconf import DictConfig

from desrun.config.choices import BUILT_GROUPS, GROUPS, PACKAGED, Choice, choices, replaces_packaged
from desrun.config.defaults import changed_keys, file_values, from_dataset
from desrun.config.loader import Composed, Loader
from desrun.config.overrides import Verbatim, is_for_hydra, key_of, values_of
from desrun.config.resolving import resolve, with_values
from desrun.core.errors import InputError

Axes = dict[str, list[Any]]
"""The values of each setting. A job is one combination of them."""

OPENML = re.compile(r"(?:openml:)?([0-9]+)")
_CLASS = re.compile(r"(?:[a-z_]\w*\.)+([A-Z]\w*)")


@dataclass(frozen=True)
class Given:
    """A group's `choice` together with some `values`, which may be Python objects."""

    choice: str
    values: dict[str, Any]

    def __str__(self) -> str:
        shown = (value for key, value in self.values.items() if not key.endswith("._given_"))
        return str(next(shown, self.choice))


@dataclass(frozen=True)
class Request:
    """One job as the user asked for it.

    Attributes
    ----------
    config : dict
        Resolved, and checked against the schemas. A Python object is its group's `_given_`.
    asked : dict
        The settings that were given for this job, on the command line or in Python.
    hydra : DictConfig
        Hydra's own settings.
    folders : tuple of Path
        The user's folders of configuration files.
    from_dataset, changed : tuple of str
        See `Job`.
    notes : tuple of str
        Lines for the user about the files that were used.
    optional : tuple of str
        The settings that an experiment supplies for its own methods, which the user has replaced.
    """

    config: dict[str, Any]
    asked: dict[str, Any]
    hydra: DictConfig = field(repr=False)
    folders: tuple[Path, ...] = ()
    from_dataset: tuple[str, ...] = ()
    changed: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    optional: tuple[str, ...] = ()


class Composer:
    """Makes requests from the packaged configuration and that in a user's `folders`."""

    def __init__(self, folders: Sequence[Path] = ()) -> None:
        self.loader = Loader(folders)
        self._choices: dict[tuple[str, tuple[Path, ...]], dict[str, Choice]] = {}

    def from_arguments(self, arguments: Sequence[str], multirun: bool = False) -> list[Request]:
        """A request for every combination of the values in command-line `arguments`."""
        keys = set(map(key_of, arguments))
        sweeping = multirun or "experiment" in keys or "hydra.mode=MULTIRUN" in arguments
        return self.expand(*self.read(arguments, sweeping), multirun)

    def read(self, arguments: Sequence[str], sweeping: bool) -> tuple[Axes, list[str]]:
        """The values that `arguments` give each setting, and the arguments for Hydra itself."""
        axes = {
            key_of(argument): values_of(argument, sweeping, self.loader.folders)
            for argument in arguments
            if not is_for_hydra(argument)
        }
        if "dataset" in axes:
            axes["dataset"] = list(map(self._dataset_or_path, axes["dataset"]))
        return axes, [argument for argument in arguments if is_for_hydra(argument)]

    def expand(
        self, axes: Axes, for_hydra: Sequence[str] = (), multirun: bool = False
    ) -> list[Request]:
        """A request for every combination of values; an experiment supplies those not given."""
        names_data = axes.keys() & {"dataset.path", "dataset.openml"}
        if names_data and axes.keys().isdisjoint({"dataset", "experiment"}):
            axes = {"dataset": ["file"], **axes}
        requests: list[Request] = []
        for experiment in axes.get("experiment", [None]):
            own = {**axes, "experiment": [experiment]} if experiment else axes
            if experiment or for_hydra:
                own = self._swept(experiment, for_hydra, multirun) | own
            points = [
                dict(zip(own, values, strict=True)) for values in itertools.product(*own.values())
            ]
            replaced = tuple(f"{group}." for group in BUILT_GROUPS if group in axes)
            optional = tuple(key for key in own if key.startswith(replaced) and key not in axes)
            for point in points:
                request = self.request(point, for_hydra, like=points[0])
                requests += _one_for_each_file(replace(request, optional=optional))
        return requests

    def request(
        self,
        point: Mapping[str, Any],
        for_hydra: Sequence[str] = (),
        like: Mapping[str, Any] | None = None,
    ) -> Request:
        """The request for one value of each setting. Those `like` one point share their work."""
        groups, values = _split(point)
        base = {argument: argument for argument in for_hydra} | _split(like or point)[0]
        deletes = any(each.startswith("~") for each in for_hydra)
        if deletes or base.keys() - {*groups, *for_hydra}:
            composed = self.loader.load([*groups.values(), *for_hydra])
        else:
            varied = {group: each for group, each in groups.items() if base.get(group) != each}
            composed = self.loader.load_varied(base, varied)
        folders = self._folders(composed)
        chosen = {
            group: self._choices_of(group, folders).get(str(name))
            for group, name in composed.chosen.items()
        }
        written = with_values(composed.values, values, composed.chosen, chosen["dataset"])
        # The catalogue's size of a subspace is for all the columns, not for those that are chosen.
        resized = {"subspace_size": None} if written.get("features") else {}
        if "dataset.subspace_size" not in values:
            written["dataset"] |= resized
        protocols = self._choices_of("protocol", folders)
        config = resolve(written, composed, protocols)
        notes = [
            f"{group}={name} is your {choice.path}, not desrun's own"
            for group, name in composed.chosen.items()
            if (choice := chosen[group]) and replaces_packaged(group, str(name), choice)
        ]
        if "features" not in point and _needs_cfs(config):
            return self.request({"features": "cfs", **point}, for_hydra)
        files = {
            group: file_values(self._choices_of(group, folders), name)
            for group, name in composed.chosen.items()
        }
        files["dataset"] |= resized
        changed = changed_keys(config, files)
        own = from_dataset(written, config, changed, protocols)
        return Request(config, dict(point), composed.hydra, folders, own, changed, tuple(notes))

    def _dataset_or_path(self, name: str) -> str | Given:
        is_path = "*" in name or (not {".", "/", os.sep}.isdisjoint(name) and Path(name).exists())
        if is_path and name not in choices("dataset", self.loader.folders):
            return Given("file", {"dataset.path": name})
        return name

    def _swept(self, experiment: str | None, for_hydra: Sequence[str], multirun: bool) -> Axes:
        hydra = self.loader.load(
            [f"experiment={experiment}", *for_hydra] if experiment else for_hydra
        ).hydra
        params = hydra.sweeper.params if multirun or hydra.mode == RunMode.MULTIRUN else None
        return self.read([f"{key}={value}" for key, value in (params or {}).items()], True)[0]

    def _folders(self, composed: Composed) -> tuple[Path, ...]:
        sources = composed.hydra.runtime.config_sources
        folders = (Path(each.path) for each in sources if each.schema == "file")
        return tuple(folder for folder in folders if folder != PACKAGED)

    def _choices_of(self, group: str, folders: tuple[Path, ...]) -> dict[str, Choice]:
        if (group, folders) not in self._choices:
            self._choices[group, folders] = choices(group, folders)
        return self._choices[group, folders]


def _split(point: Mapping[str, Any]) -> tuple[dict[str, str], dict[str, Any]]:
    """The override that chooses each group's file, and the values to set on top of those."""
    groups: dict[str, str] = {}
    values: dict[str, Any] = {}
    for key, value in point.items():
        if key in BUILT_GROUPS and isinstance(value, str) and (named := _CLASS.fullmatch(value)):
            value = Given("_given", {f"{key}.name": named[1], f"{key}._target_": value})
        if key == "dataset" and isinstance(value, str) and (openml := OPENML.fullmatch(value)):
            groups[key], values["dataset.openml"] = "dataset=file", int(openml[1])
        elif isinstance(value, Given):
            groups[key] = f"{key}={value.choice}"
            values = {name: Verbatim(each) for name, each in value.values.items()} | values
        elif key in GROUPS:
            groups[key] = f"{key}={value}"
        else:
            values[key] = value
    return groups, values


def _needs_cfs(config: Mapping[str, Any]) -> bool:
    """Whether a dataset that its thesis reduced by CFS has been given with all its columns."""
    dataset = config["dataset"]
    if dataset["cfs_above"] is None or "path" in dataset or "_target_" in config["features"]:
        return False
    from desrun.data import load_dataset  # Not at the top: pandas is slow to load.

    try:
        return bool(
            load_dataset(dataset["name"], config["data_dir"]).n_features > dataset["cfs_above"]
        )
    except InputError:  # The job itself will say what is wrong with the data.
        return False


def _one_for_each_file(request: Request) -> Iterator[Request]:
    """A folder or a pattern as `dataset.path` is a sweep over the data files that it holds."""
    dataset = request.config["dataset"]
    if not dataset.get("path") or Path(dataset["path"]).expanduser().is_file():
        yield request
        return
    from desrun.data import find_datasets, is_collection  # Not at the top: pandas is slow to load.

    if not is_collection(dataset["path"]):
        yield request
        return
    if dataset["test_path"]:
        raise InputError(f"dataset.test_path cannot go with the several files of {dataset['path']}")
    for found in find_datasets(dataset["path"]):
        test_path = found.test_path and str(found.test_path)
        own = {"name": found.name, "path": str(found.path), "test_path": test_path}
        config = request.config | {"dataset": dataset | own}
        yield replace(request, config=config, asked=request.asked | {"dataset.path": own["path"]})
