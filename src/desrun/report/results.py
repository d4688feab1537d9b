"""Stored runs, arranged as one result for each dataset and method."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from desrun.core.errors import InputError
from desrun.report.naming import Method, name_datasets, name_methods
from desrun.report.statistics import FoldScores
from desrun.store import Run

BEST_ON_TEST = "best on test"
MEASURES = {
    "accuracy": "Accuracy",
    "balanced_accuracy": "Balanced accuracy",
    "macro_f1": "Macro F1",
}


@dataclass(frozen=True)
class Result:
    """One run, in its place in the report."""

    dataset: str
    method: Method
    run: Run

    @cached_property
    def folds(self) -> pd.DataFrame:
        return self.run.folds()

    @cached_property
    def means(self) -> dict[str, float]:
        """Each numeric column of the folds, averaged. `seconds` is fitting plus predicting."""
        numeric = self.folds.select_dtypes("number")
        means = dict(zip(numeric.columns, numeric.to_numpy(float).mean(axis=0), strict=True))
        seconds = means.get("fit_seconds", math.nan) + means.get("predict_seconds", math.nan)
        return means | {"seconds": seconds}

    def mean(self, column: str) -> float:
        if column == BEST_ON_TEST and self.grid is not None:
            return float(self.grid.to_numpy().max())
        return float(self.means.get(column, math.nan))

    def sd(self, column: str) -> float:
        return float(self.folds[column].std()) if column in self.means else math.nan

    def fold_scores(self, measure: str) -> FoldScores:
        seen = self.run.provenance
        scores = self.folds[measure].to_numpy(float)
        return FoldScores(self.method.name, scores, seen["data_checksum"], seen["folds_checksum"])

    @cached_property
    def grid(self) -> pd.Series | None:
        """Mean test accuracy at each setting that every fold has, indexed by the settings."""
        grid = None if self.method.is_bound or not self.run.complete else self.run.grid()
        if grid is None:
            return None
        leading = grid.columns[: grid.columns.get_loc("accuracy")]
        settings = [name for name in leading if name not in ("fold", "tuning_accuracy")]
        if not settings:
            return None
        accuracy = grid.groupby(settings, dropna=False)["accuracy"]
        means = accuracy.sum(min_count=self.run.n_folds).dropna() / self.run.n_folds
        return means if len(means) > 1 else None


class Results:
    """Nothing is averaged across runs: where several fit one cell, one is chosen, with a note."""

    def __init__(self, runs: Sequence[Run], measure: str = "accuracy") -> None:
        self.measure = measure
        found = map(Result, name_datasets(runs), name_methods(runs), runs)
        by_age = sorted(found, key=lambda r: (r.run.complete, r.run.provenance["started"]))
        self.cells = {(result.dataset, result.method.name): result for result in by_age}
        self._set_aside = [r for r in by_age if self.cells[r.dataset, r.method.name] is not r]
        self.datasets = sorted({dataset for dataset, _ in self.cells}, key=_natural)
        methods = {result.method.name: result.method for result in by_age}
        order = sorted(methods, key=lambda name: (methods[name].is_bound, _natural(name)))
        self.methods = {name: methods[name] for name in order}
        by_start = sorted(self.cells.values(), key=lambda r: r.run.provenance["started"])
        self._newest = by_start[-1]
        self._newest_of = {result.method.name: result for result in by_start}
        self.scores = self.means(measure).loc[:, [not m.is_bound for m in self.methods.values()]]
        """What can be ranked: complete runs of real methods."""
        if all(math.isnan(result.mean(measure)) for result in self.cells.values()):
            raise InputError(f"these results hold no {measure}")

    def means(self, column: str) -> pd.DataFrame:
        """Datasets by methods, with gaps for runs that are missing or incomplete."""
        rows = [[self._mean(d, m, column) for m in self.methods] for d in self.datasets]
        return pd.DataFrame(rows, self.datasets, list(self.methods), dtype=float)

    def _mean(self, dataset: str, method: str, column: str) -> float:
        result = self.cells.get((dataset, method))
        return result.mean(column) if result and result.run.complete else math.nan

    def marks(self, result: Result) -> str:
        # A user's own class is part of `code_version`, so that compares only within a method.
        latest = {"desrun_code": self._newest, "code_version": self._newest_of[result.method.name]}
        seen = result.run.provenance
        other_code = any(seen.get(key) != r.run.provenance.get(key) for key, r in latest.items())
        return "†" * other_code + "‡" * (not result.run.complete)

    def cautions(self) -> list[str]:
        """Whatever a reader must know before comparing the figures."""
        results = list(self.cells.values())
        older = [r for r in results if "†" in self.marks(r)]
        partial = [
            f"{_place(r)} has {r.run.finished} of {r.run.n_folds} folds"
            for r in results
            if not r.run.complete
        ]
        renamed = {r.dataset for r in results if r.dataset != str(r.run.settings["dataset"])}
        notes = {
            "† Made by another version of the code than the newest run: {}. Rerun to update.": [
                _place(r) for r in older
            ],
            "‡ Incomplete, so neither ranked nor averaged: {}. Rerun to finish.": partial,
            "Not shown, since a newer or more complete run has the same settings and data: {}.": [
                f"{_place(r)} (code={r.run.provenance['code_version'][:6]})"
                for r in self._set_aside
            ],
            "Different data under one name count as different datasets: {}.": sorted(renamed),
            "An upper bound that uses the test labels, so never ranked: {}.": [
                name for name, method in self.methods.items() if method.is_bound
            ],
            "scaling=thesis takes its ranges from all rows, test rows included: {}.": sorted(
                {r.method.name for r in results if r.run.settings.get("scaling") == "thesis"}
            ),
        }
        return [note.format(some(names)) for note, names in notes.items() if names]


def some(names: Iterable[str], limit: int = 4) -> str:
    """A list short enough for a note."""
    names = list(names)
    return "; ".join(names[:limit]) + f"; and {len(names) - limit} more" * (len(names) > limit)


def count(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"


def _place(result: Result) -> str:
    return f"{result.method.name} on {result.dataset}"


def _natural(name: str) -> list[str | int]:
    """A sort key that puts k=3 before k=10."""
    return [int(part) if i % 2 else part for i, part in enumerate(re.split(r"([0-9]+)", name))]
