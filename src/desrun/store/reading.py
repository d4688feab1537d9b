"""Reading stored runs. Nothing here imports, builds or runs what a run's files name."""

import csv
import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from desrun.core.errors import InputError
from desrun.core.spreadsheet import read_text
from desrun.store import layout


@dataclass(frozen=True)
class Run:
    """One method with one set of settings, on the folds of one dataset.

    `settings` is flat, with dotted keys, and holds only what can change this run's results.
    The tables are read on each call, and hold finished folds only. Folds and rows count from 0.
    """

    path: Path
    settings: dict[str, Any]
    provenance: dict[str, Any] = field(repr=False)
    classes: list[Any] = field(repr=False)
    n_folds: int
    finished: int
    text_columns: dict[str, list[str]] = field(repr=False)

    @classmethod
    def open(cls, path: Path) -> "Run":
        try:
            manifest = json.loads((path / layout.MANIFEST).read_text(encoding="utf-8"))
            version = manifest[layout.FORMAT_KEY]
            if version <= layout.FORMAT:
                stored = ("settings", "provenance", "classes", "n_folds", "text_columns")
                fields = {name: manifest[name] for name in stored}
                return cls(path, finished=len(read_cells(path / layout.FOLDS)[1:]), **fields)
        except (ValueError, KeyError, TypeError, csv.Error) as error:
            raise InputError(f"{path} is not a readable run ({error!r}); delete it") from error
        raise InputError(f"{path} is in results format {version}; upgrade desrun to read it")

    @property
    def complete(self) -> bool:
        return self.finished == self.n_folds

    def folds(self) -> pd.DataFrame:
        """One row a fold: scores, chosen settings and timings."""
        return self._read(layout.FOLDS)

    def predictions(self) -> pd.DataFrame:
        """Columns fold, row (the position in the dataset), true and predicted."""
        return self._read(layout.PREDICTIONS)

    def grid(self) -> pd.DataFrame | None:
        """Each fold's test accuracy at every setting that its fit can answer for."""
        return self._read(layout.GRID) if layout.GRID in self.text_columns else None

    def rules(self, fold: int) -> pd.DataFrame | None:
        if layout.RULES not in self.text_columns:
            return None
        rules = self._read(layout.RULES)
        return rules[rules["fold"] == fold].drop(columns="fold").reset_index(drop=True)

    def _read(self, name: str) -> pd.DataFrame:
        text = self.text_columns[name]
        try:
            table = pd.read_csv(
                self.path / name,
                dtype=dict.fromkeys(text, "str"),
                keep_default_na=False,
                na_values=[""],
            )
            table = table[table["fold"] < self.finished]
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise InputError(
                f"{self.path / name} cannot be read ({error!r}); rerun with force=true"
            ) from error
        for column in text:
            escaped = {cell: read_text(cell) for cell in table[column].dropna().unique()}
            if any(cell != plain for cell, plain in escaped.items()):
                table[column] = table[column].map(escaped)
        return table


def read_cells(path: Path) -> list[list[str]]:
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.reader(file))


def stored_run(path: Path) -> Run | None:
    """The run in the folder `path`, or None if it has no finished fold."""
    try:
        run = Run.open(path)
    except FileNotFoundError:
        return None
    return run if run.finished else None


def find_runs(folder: str | Path) -> list[Run]:
    """Every run at or below `folder` with at least one finished fold, in order of path."""
    folder = Path(folder)
    if not folder.is_dir():
        raise InputError(f"there is no results folder at {folder}")
    candidates = sorted(manifest.parent for manifest in folder.rglob(layout.MANIFEST))
    runs = (stored_run(path) for path in candidates if (path / layout.FOLDS).exists())
    return [run for run in runs if run is not None]


def load_results(folder: str | Path = "results") -> pd.DataFrame:
    """One row for each finished fold under `folder`, with its run's settings as columns.

    Group by `run` (the run's folder): runs that share `dataset` and `method` may still differ in
    a setting, in their data or in the code that made them.
    """
    tables = []
    for run in find_runs(folder):
        folds = run.folds()
        keys = ("code_version", "data_checksum", "folds_checksum")
        shared = run.settings | {key: run.provenance[key] for key in keys}
        shared |= {"complete": run.complete, "run": str(run.path)}
        extra = {
            key: json.dumps(value) if isinstance(value, list | dict) else value
            for key, value in shared.items()
            if key not in folds
        }
        tables.append(pd.concat([folds, pd.DataFrame(extra, index=folds.index)], axis=1))
    if not tables:
        raise InputError(f"{folder} holds no results; run an experiment with results_dir={folder}")
    return pd.concat(tables, ignore_index=True)
