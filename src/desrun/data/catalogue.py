"""The datasets of the two theses, by name. catalogue.toml holds the facts about each."""

import os
import re
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

from desrun.core.errors import InputError, check_choice
from desrun.data.dataset import Dataset, FileLayout, Split
from desrun.data.download import DatasetUnavailable, fetch
from desrun.data.reading.cells import as_categories, as_numbers
from desrun.data.reading.formats import read_table
from desrun.data.reading.labels import label_array, read_labels
from desrun.data.reading.numbers import NUMBER, matches
from desrun.data.reading.options import FormatOptions
from desrun.data.reading.partitions import join, stacked
from desrun.data.reading.source import DataFile
from desrun.data.reading.table import TextColumn

PACKAGED = Path(__file__).with_name("packaged")
TARGET = "class"


@dataclass(frozen=True)
class CatalogueEntry:
    """The keys are explained at the top of catalogue.toml."""

    name: str
    credit: str
    files: list[str]
    rows: list[int]
    features: str
    classes: int
    urls: list[str] = field(default_factory=list)
    checksum: str | None = None
    label: int = -1
    skip_columns: int = 0
    folds: int = 0
    keep: dict[str, list[str]] = field(default_factory=dict)
    complete_rows: bool = False
    note: str | None = None
    obtain: str = ""

    @property
    def feature_names(self) -> list[str]:
        """`a{1..3}` stands for a1 a2 a3, and `{x,y}{1..2}` for x1 y1 x2 y2."""
        names = []
        for word in self.features.split():
            if not (series := re.fullmatch(r"\{?(.*?)\}?\{(\d+)\.\.(\d+)\}", word)):
                names.append(word)
                continue
            numbers = range(int(series[2]), int(series[3]) + 1)
            names += [f"{stem}{number}" for number in numbers for stem in series[1].split(",")]
        return names

    @property
    def packaged(self) -> Path:
        return PACKAGED / f"{self.name}.parquet"


@cache
def catalogue() -> dict[str, CatalogueEntry]:
    facts = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
    return {name: CatalogueEntry(name, **fields) for name, fields in facts.items()}


def load_dataset(name: str, data_dir: str | Path | None = None) -> Dataset:
    """Look in `data_dir` (by default DESRUN_DATA), then in the package, then download."""
    check_choice("dataset", name, catalogue())
    entry = catalogue()[name]
    given = data_dir or os.environ.get("DESRUN_DATA")
    folder = Path(given).expanduser().absolute() if given else None
    if folder and not folder.is_dir():
        raise InputError(
            f"{'data_dir' if data_dir else 'DESRUN_DATA'}: there is no folder {folder}"
        )
    local = [_find(folder / file) if folder else None for file in entry.files]
    if not all(local) and entry.packaged.exists():
        import pyarrow.parquet as pq

        stored = pq.ParquetFile(entry.packaged).read(use_threads=False)
        return assemble(entry, stored.to_pandas(use_threads=False))

    absent = [file for file, path in zip(entry.files, local, strict=True) if not path]
    place = folder or "a folder named by DESRUN_DATA or data_dir"
    advice = f"put {', '.join(absent)} (plain, .gz or .zip) in {place}"
    advice += f". {entry.obtain}" * bool(entry.obtain)
    if absent and not entry.urls:
        raise DatasetUnavailable(f"{name} is not shipped with desrun: {advice}")
    paths = [path or fetch(name, entry.urls[at], advice) for at, path in enumerate(local)]
    try:
        return _from_files(entry, paths)
    except InputError as error:
        for path, own in zip(paths, local, strict=True):
            if not own:
                path.unlink()  # A bad download must not stay in the cache.
        fix = advice if absent else "use dataset=file for other data"
        raise DatasetUnavailable(
            f"{', '.join(map(str, paths))} cannot be {name}: {error}; {fix}"
        ) from None


def assemble(entry: CatalogueEntry, frame: pd.DataFrame) -> Dataset:
    """`frame` holds the rows of all the entry's files, in order, with the label last."""
    splits: tuple[Split, ...] = ()
    if entry.folds:
        ends = np.cumsum(entry.rows * entry.folds)
        parts = iter(frame.iloc[rows] for rows in np.split(np.arange(len(frame)), ends[:-1]))
        frame, splits = join([[next(parts) for _ in entry.rows] for _ in range(entry.folds)])
    X, y = frame.drop(columns=TARGET), label_array(frame[TARGET].array)
    notes = (entry.note,) if entry.note else ()
    return Dataset(entry.name, X, y, TARGET, None, splits, notes, FileLayout(decimal="."))


def _find(path: Path) -> Path | None:
    forms = (path, Path(f"{path}.gz"), Path(f"{path}.zip"), path.with_suffix(".zip"))
    return next((form for form in forms if form.is_file()), None)


def _from_files(entry: CatalogueEntry, paths: Sequence[Path]) -> Dataset:
    frames = [_read(entry, path) for path in paths]
    if len({tuple(map(str, frame.dtypes)) for frame in frames}) > 1:
        raise InputError("the files' columns differ in kind")
    frame = stacked(frames)
    rows = list(map(len, frames)) if entry.folds else [len(frame)]
    if rows != (expected := entry.rows * max(entry.folds, 1)):
        raise InputError(f"the row counts are {rows}, not {expected}")
    if (classes := frame[TARGET].nunique()) != entry.classes:
        raise InputError(f"there are {classes} classes, not {entry.classes}")
    dataset = assemble(entry, frame)
    if entry.checksum not in (None, dataset.checksum):
        raise InputError("the values or their order differ from the catalogue's checksum")
    return dataset


def _read(entry: CatalogueEntry, path: Path) -> pd.DataFrame:
    known = FormatOptions(encoding="utf-8", delimiter=",")
    table = read_table(DataFile(path), known if entry.checksum else FormatOptions())
    names = entry.feature_names
    if len(table.names) != (width := entry.skip_columns + len(names) + 1):
        raise InputError(f"{path.name} has {len(table.names)} columns, not {width}")
    positions = list(range(entry.skip_columns, width))
    labels = read_labels(table, positions.pop(entry.label))
    columns = {}
    for name, at in zip(names, positions, strict=True):
        column = table.columns[at]
        words = isinstance(column, TextColumn) and not matches(column.words, NUMBER.pattern).any()
        nominal = table.declared.get(at) == "nominal"
        columns[name] = (
            as_categories(table, at, nominal) if words or nominal else as_numbers(table, at)
        )
    if entry.keep:
        merged = {label: name for name, labels in entry.keep.items() for label in labels}
        labels = pd.Categorical(labels.map(merged, na_action="ignore"))
    frame = pd.DataFrame(columns | {TARGET: labels})
    frame = frame.dropna(subset=None if entry.complete_rows else TARGET, ignore_index=True)
    for name in frame.select_dtypes("category"):
        frame[name] = frame[name].cat.remove_unused_categories()
    return frame
