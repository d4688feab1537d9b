"""Composing each job's configuration with Hydra."""

import itertools
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import yaml
from hydra import compose, initialize_config_dir
from hydra.errors import HydraException, MissingConfigException
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from desrun.config.choices import GROUPS, PACKAGED, choices, shadowed
from desrun.config.overrides import alternatives, key_of, quote
from desrun.config.schemas import default_protocol, resolve
from desrun.core.errors import InputError, check_choice


@dataclass(frozen=True)
class Request:
    """One job as the user asked for it. `config` is resolved, and has passed the schemas."""

    overrides: tuple[str, ...]
    config: dict[str, Any]
    folders: tuple[Path, ...]
    launcher: str
    hydra_overrides: tuple[str, ...]
    from_dataset: tuple[str, ...]

    @classmethod
    def of(cls, config: DictConfig, hydra: Any) -> "Request":
        sources = hydra.runtime.config_sources
        folders = [Path(each.path) for each in sources if each.schema == "file"]
        folders = [folder for folder in folders if folder != PACKAGED]
        chosen = {group: hydra.runtime.choices.get(group) for group in GROUPS}
        for group, name in chosen.items():
            if hidden := shadowed(group, name, folders):
                raise InputError(f"{hidden} is hidden by desrun's own {group}={name}; rename yours")
        launcher = hydra.launcher._target_.rpartition(".")[2].removesuffix("Launcher").lower()
        resolved = resolve(config, chosen, folders)
        task, own = tuple(hydra.overrides.task), tuple(hydra.overrides.hydra)
        return cls(
            task, resolved, tuple(folders), launcher, own, _from_dataset(config, resolved, folders)
        )

    def as_yaml(self) -> str:
        return str(yaml.safe_dump(self.config, sort_keys=False, allow_unicode=True))


def _from_dataset(
    config: DictConfig, resolved: dict[str, Any], folders: Sequence[Path]
) -> tuple[str, ...]:
    """The settings that only follow from the choice of dataset; reports do not name them."""
    dataset = resolved["dataset"]
    keys = [key for key in ("selection_set", "scaling") if resolved[key] == dataset[key]]
    for group in ("method", "pool"):
        written: Any = OmegaConf.to_container(config[group], resolve=False)
        keys += [f"{group}.{key}" for key in written if "${dataset." in str(written[key])]
    protocol = resolved["protocol"]
    if protocol is None or protocol == default_protocol(dataset, folders):
        keys.append("protocol")
    return tuple(keys)


class Composer:
    """Turns command-line arguments into requests. Hydra is initialised inside `with`."""

    def __init__(self, folders: Sequence[Path] = ()) -> None:
        self._folders = folders
        self._stack = ExitStack()

    def __enter__(self) -> Self:
        self._stack.enter_context(initialize_config_dir(str(PACKAGED), "desrun", "1.3"))
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def expand(self, arguments: Sequence[str], multirun: bool = False) -> list[Request]:
        """A request for every combination of values; an experiment supplies those not given."""
        keys = set(map(key_of, arguments))
        if "dataset.path" in keys and keys.isdisjoint({"dataset", "experiment"}):
            arguments = ["dataset=file", *arguments]
        sweeping = multirun or "experiment" in keys or "hydra.mode=MULTIRUN" in arguments
        given = {
            key_of(argument): alternatives(argument, sweeping, self._folders)
            for argument in arguments
        }
        requests = []
        for experiment in given.pop("experiment", [None]):
            axes = self._experiment_axes(experiment, multirun) if experiment else {}
            for overrides in itertools.product(*(axes | given).values()):
                config = self.hydra_config(overrides)
                requests.append(Request.of(config, config.hydra))
        return requests

    def hydra_config(self, overrides: Sequence[str]) -> DictConfig:
        """The configuration as Hydra composes it, with its `hydra` node."""
        paths = ",".join(quote(f"file://{folder}") for folder in self._folders)
        search = [f"hydra.searchpath=[{paths}]"] if paths else []
        try:
            return compose("config", [*search, *overrides], return_hydra_config=True)
        except MissingConfigException as error:
            raise self._missing(error) from error
        except (HydraException, OmegaConfBaseException, yaml.YAMLError, ValueError) as error:
            cause = error.__cause__ if isinstance(error.__cause__, OmegaConfBaseException) else ""
            whole = isinstance(error, yaml.YAMLError)
            first = str(error) if whole else str(error).partition("\n")[0]
            detail = str(cause).partition("\n")[0]
            raise InputError(f"{first or 'bad configuration:'} {detail}") from error

    def _experiment_axes(self, experiment: str, multirun: bool) -> dict[str, list[str]]:
        hydra = self.hydra_config([experiment]).hydra
        params = hydra.sweeper.params if multirun or hydra.mode == RunMode.MULTIRUN else None
        swept = [f"{key}={value}" for key, value in (params or {}).items()]
        return {"experiment": [experiment]} | {
            key_of(argument): alternatives(argument, True, self._folders) for argument in swept
        }

    def _missing(self, error: MissingConfigException) -> InputError:
        group, _, name = str(error.missing_cfg_file).rpartition("/")
        if "submitit" in name:
            return InputError("this launcher is an extra: pip install 'desrun[slurm]'")
        options = choices(group, self._folders) if group in GROUPS else error.options
        if options:
            check_choice(group, name, options)
        return InputError(str(error).partition("\n")[0])
