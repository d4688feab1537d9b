"""Finding stored runs, and gathering their folds into one table."""

import json
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pandas as pd

from desrun.core.errors import InputError
from desrun.store import layout
from desrun.store.run import Run


def find_runs(folder: str | Path) -> list[Run]:
    """Every run at or below a folder that has at least one finished fold.

    Parameters
    ----------
    folder : str or Path

    Returns
    -------
    list of Run
        In order of path.

    Raises
    ------
    InputError
        If a run's files are not as they were written. The message names the file.
    """
    folder = Path(folder).expanduser()
    if not folder.is_dir():
        raise InputError(f"there is no results folder at {folder}")
    names = {layout.MANIFEST, layout.CHECKSUMS}
    paths = sorted({file.parent for file in folder.rglob("*.json") if file.name in names})
    started = (path for path in paths if _has_folds(path))
    return [run for run in map(Run.open, started) if run.finished]


def load_results(folder: str | Path = "results") -> pd.DataFrame:
    """Read every stored run at or below a folder.

    Parameters
    ----------
    folder : str or Path, default="results"

    Returns
    -------
    DataFrame
        One row for each finished fold, with its scores and its run's settings as columns. Group
        by `run` (the run's folder): runs that share `dataset` and `method` may still differ in a
        setting, in their data or in the code that made them.
    """
    runs = find_runs(folder)
    if not runs:
        raise InputError(f"{folder} holds no results; run an experiment with results_dir={folder}")
    return folds_table(runs)


def folds_table(runs: Iterable[Run]) -> pd.DataFrame:
    """Gather the folds of some runs.

    Parameters
    ----------
    runs : iterable of Run

    Returns
    -------
    DataFrame
        As `load_results` gives.
    """
    runs = list(runs)
    tables = [run.folds() for run in runs]
    folds = pd.concat(tables, ignore_index=True)
    lines = np.repeat(np.arange(len(runs)), list(map(len, tables)))
    shared = pd.DataFrame(map(_shared_cells, runs, tables)).take(lines).reset_index(drop=True)
    for name in folds.columns.intersection(shared.columns):  # Tuned by one run, set in another.
        folds[name] = folds[name].combine_first(shared.pop(name))
    return pd.concat([folds, shared], axis=1).copy()  # Or pandas warns that it is fragmented.


def _shared_cells(run: Run, folds: pd.DataFrame) -> dict[str, object]:
    keys = ("code_version", "data_checksum", "folds_checksum")
    shared = run.settings | {key: run.provenance[key] for key in keys}
    shared |= {"complete": run.complete, "run": str(run.path)}
    return {
        key: json.dumps(value) if isinstance(value, list | dict) else value
        for key, value in shared.items()
        if key not in folds
    }


def _has_folds(path: Path) -> bool:
    """Other programs also write files named run.json."""
    return any((path / name).exists() for name in (layout.FOLDS, layout.PREDICTIONS))
