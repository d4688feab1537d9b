"""A job with its data read, its folds drawn and its place in the results folder known."""

import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from desrun.core.arrays import Array
from desrun.core.memo import digest
from desrun.data import Dataset, Split
from desrun.experiment.job import Job
from desrun.experiment.protocols import Protocol, folds_checksum, make_folds
from desrun.experiment.provenance import code_version, environment
from desrun.store import Run, RunWriter, run_folder


@dataclass(frozen=True)
class Plan:
    job: Job
    dataset: Dataset

    @cached_property
    def protocol(self) -> Protocol:
        default = Protocol(predefined=True) if self.dataset.splits else Protocol(folds=10)
        return self.job.protocol or default

    @cached_property
    def folds(self) -> tuple[Split, ...]:
        return make_folds(self.dataset, self.protocol, self.job.seed)

    @cached_property
    def classes(self) -> Array:
        return np.unique(self.dataset.y)

    @cached_property
    def settings(self) -> dict[str, Any]:
        """Every setting that can change the results, and no other."""
        job = self.job
        scaling = {} if job.method.reads_raw_columns else {"scaling": job.scaling}
        return {
            "dataset": self.dataset.name,
            **job.source.settings,
            **job.method.settings,
            **self.protocol.settings,
            "seed": job.seed,
            **scaling,
        }

    @cached_property
    def identity(self) -> dict[str, str]:
        """What the results depend on, beyond the settings."""
        return {
            "code_version": code_version(self.job.method),
            "data_checksum": self.dataset.checksum,
            "data_source": "catalogue" if self.job.source.path is None else "file",
        }

    @cached_property
    def path(self) -> Path:
        columns = list(self.dataset.X.columns)  # Not in the data's checksum, but rules name them.
        described = json.dumps([self.settings, self.identity, columns], sort_keys=True)
        return run_folder(self.job.results_dir, self.settings, digest(described).hex())

    def finished(self) -> Run | None:
        """The stored run, if it has every fold."""
        run = Run.inspect(self.path)
        return run if run.complete else None

    def writer(self) -> RunWriter:
        protocol = {"name": self.protocol.name, **vars(self.protocol)}
        own = {*self.job.from_dataset, *self.job.source.settings}
        defaults = [key for key in self.settings if {key, key.partition(".")[0]} & own]
        return RunWriter(
            self.path,
            config=self.job.config | {"protocol": protocol},
            settings=self.settings,
            provenance=self.identity
            | {"folds_checksum": folds_checksum(self.folds), "from_dataset": defaults}
            | environment(self.job.n_jobs),
            classes=self.classes.tolist(),
            n_folds=len(self.folds),
        )
