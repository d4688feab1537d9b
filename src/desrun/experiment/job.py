"""What to run: a source of data, a method, and the settings around them."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from desrun import data
from desrun.core.errors import InputError, check_choice, check_number
from desrun.experiment.protocols import Protocol

_COLUMN_OPTIONS = ("target", "drop", "groups", "categorical", "numeric")


@dataclass(frozen=True)
class Source:
    """A dataset of the catalogue or, with a `path`, a user's file and how to read it."""

    name: str | None = None
    data_dir: Path | None = None
    path: Path | None = None
    options: dict[str, Any] = field(default_factory=dict)

    def load(self, alone: bool = False) -> data.Dataset:
        """With `alone`, a file is read without its test file or its sibling partitions."""
        if self.path is None:
            assert self.name is not None
            return data.load_dataset(self.name, self.data_dir)
        dataset = data.read_dataset(self.path, alone=alone, **self.options)
        unused = "dataset.test_path is not used: only protocol=predefined tests on it"
        notes = dataset.notes + (unused,) * (alone and "test_path" in self.options)
        return replace(dataset, name=self.name or dataset.name, notes=notes)

    @property
    def settings(self) -> dict[str, Any]:
        given = (key for key in _COLUMN_OPTIONS if key in self.options)
        return {f"dataset.{key}": self.options[key] for key in given}


@dataclass(frozen=True)
class Method:
    """An unfitted `estimator`, and the flat `settings` that made it (`method` is its name)."""

    estimator: Any
    settings: dict[str, Any]

    @property
    def bound(self) -> bool:
        """Score the pool's oracle in place of the estimator's own answers."""
        return bool(self.settings.get("method.bound"))

    @property
    def reads_raw_columns(self) -> bool:
        return bool(getattr(self.estimator, "reads_raw_columns", False))


@dataclass(frozen=True)
class Job:
    """`protocol=None` is the data's own split if it has one, else 10-fold cross-validation.

    `config` and `from_dataset` (the settings that are the dataset's own defaults) have no effect:
    they are stored beside the results, for readers and reports.
    """

    source: Source
    method: Method
    protocol: Protocol | None = None
    seed: int = 0
    scaling: str = "train"
    results_dir: Path = Path("results")
    n_jobs: int = -1
    force: bool = False
    config: dict[str, Any] = field(default_factory=dict)
    from_dataset: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        check_number("seed", self.seed, 0, 2**32 - 1, whole=True)
        check_choice("scaling", self.scaling, ("train", "thesis", "none"))
        if self.n_jobs == 0:
            raise InputError("n_jobs=0 must be a number of cores, or -1 for all; the nearest is 1")
