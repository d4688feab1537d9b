"""Writing a run fold by fold, so that an interruption at any moment loses one fold at most."""

import csv
import io
import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import repeat
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import yaml

from desrun.core.arrays import Array
from desrun.core.files import replacing
from desrun.core.spreadsheet import as_text
from desrun.store import layout
from desrun.store.reading import Run, read_cells, stored_run


@dataclass(frozen=True)
class FoldResult:
    """`scores` is the fold's row of folds.csv; the arrays have one entry for each test row."""

    scores: dict[str, Any]
    rows: Array
    true: Array
    predicted: Array
    grid: pd.DataFrame | None = None
    rules: pd.DataFrame | None = None


def run_folder(results_dir: Path, settings: Mapping[str, Any], key: str) -> Path:
    """Names are for the reader; `key`, a hash of all that changes results, keeps runs apart."""
    dataset, *names = (
        re.sub(r"\W+", "_", str(settings[group])).encode()[:60].decode(errors="ignore")
        for group in ("dataset", "method", "pool", "protocol")
        if group in settings
    )
    return results_dir / dataset / "-".join([*names, f"seed{settings['seed']}", key[:16]])


class RunWriter:
    """Adds folds, in order, to the run at `path`. Use it inside `with writer.locked():`."""

    def __init__(
        self,
        path: Path,
        *,
        config: Mapping[str, Any],
        settings: Mapping[str, Any],
        provenance: Mapping[str, Any],
        classes: Sequence[Any],
        n_folds: int,
    ) -> None:
        self.path = path
        self.finished = 0
        self._config = config
        self._manifest: dict[str, Any] = {
            layout.FORMAT_KEY: layout.FORMAT,
            "settings": settings,
            "provenance": provenance,
            "classes": classes,
            "n_folds": n_folds,
        }
        self._scores: list[dict[str, Any]] = []
        self._details: dict[str, bytes] = {}

    @contextmanager
    def locked(
        self, restart: bool = False, on_wait: Callable[[], None] = lambda: None
    ) -> Iterator[None]:
        """Wait for any other process on this run, then take over the folds that are finished."""
        from filelock import FileLock, Timeout  # Not at the top: readers of results do not need it.

        locks = self.path.parents[1] / ".locks"
        locks.mkdir(parents=True, exist_ok=True)
        lock = FileLock(locks / self.path.name)
        try:
            lock.acquire(blocking=False)
        except Timeout:
            on_wait()
            lock.acquire()
        try:
            if not restart and (run := stored_run(self.path)):
                self._resume(run)
            yield
        finally:
            lock.release()

    def add(self, result: FoldResult) -> None:
        tables: dict[str, dict[str, Array]] = {
            layout.PREDICTIONS: {
                "row": result.rows,
                "true": result.true,
                "predicted": result.predicted,
            }
        }
        for name, frame in ((layout.GRID, result.grid), (layout.RULES, result.rules)):
            if frame is not None:
                tables[name] = {str(key): column.to_numpy() for key, column in frame.items()}
        if not self.finished:
            self._start(result.scores, tables)
        for name, columns in tables.items():
            rows = zip(repeat(self.finished), *map(_cells, columns.values()))
            earlier = self._details.get(name) or _csv([["fold", *columns]])
            self._details[name] = earlier + _csv(rows)
            _replace(self.path / name, self._details[name])
        self._scores.append({key: _cell(value) for key, value in result.scores.items()})
        header = list({key: None for scores in self._scores for key in scores})
        lines = ([scores.get(key) for key in header] for scores in self._scores)
        _replace(self.path / layout.FOLDS, _csv([header, *lines]))
        self.finished += 1

    def _start(self, scores: dict[str, Any], tables: dict[str, dict[str, Array]]) -> None:
        self.path.mkdir(parents=True, exist_ok=True)
        (self.path / layout.FOLDS).unlink(missing_ok=True)
        text_columns = {
            name: [key for key, values in columns.items() if _is_text(values)]
            for name, columns in tables.items()
        }
        text_columns[layout.FOLDS] = [key for key in scores if isinstance(scores[key], str)]
        manifest = json.dumps(self._manifest | {"text_columns": text_columns}, indent=1)
        config = yaml.safe_dump(self._config, sort_keys=False, allow_unicode=True)
        _replace(self.path / layout.CONFIG, config.encode())
        _replace(self.path / layout.MANIFEST, f"{manifest}\n".encode())

    def _resume(self, run: Run) -> None:
        self.finished = run.finished
        if run.complete:
            return
        header, *lines = read_cells(self.path / layout.FOLDS)
        self._scores = [dict(zip(header, line, strict=True)) for line in lines]
        for name in run.text_columns.keys() & layout.DETAILS:
            header, *lines = read_cells(self.path / name)
            kept = (line for line in lines if int(line[0]) < run.finished)
            self._details[name] = _csv([header, *kept])


def _is_text(values: Array) -> bool:
    return values.dtype.kind not in "biuf" and (
        not len(values) or any(isinstance(value, str) for value in values)
    )


def _cell(value: Any) -> Any:
    missing = value is pd.NA or (isinstance(value, float) and value != value)
    return None if missing else as_text(value)


def _cells(values: Array) -> Iterable[Any]:
    kind = values.dtype.kind
    cells: list[Any] = values.tolist()
    if kind in "biu" or (kind == "f" and not np.isnan(values).any()):
        return cells
    if kind == "U":
        return map({cell: as_text(cell) for cell in set(cells)}.get, cells)
    return map(_cell, cells)


def _csv(rows: Iterable[Iterable[Any]]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue().encode()


def _replace(path: Path, content: bytes) -> None:
    with replacing(path) as draft:
        draft.write_bytes(content)
