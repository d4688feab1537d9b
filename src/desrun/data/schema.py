"""The columns that a model was trained on, and reading other files to match them."""

import warnings
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa

from desrun.core.errors import InputError
from desrun.data.cells import as_categories, as_numbers, unit_of
from desrun.data.dataset import Dataset, Layout, is_categorical
from desrun.data.formats import read_table
from desrun.data.kinds import is_empty
from desrun.data.numbers import GAPS
from desrun.data.options import Options
from desrun.data.source import Source
from desrun.data.table import Table, Text, folded, listed, numbered_names


@dataclass(frozen=True)
class Schema:
    features: tuple[str, ...]
    categorical: dict[str, tuple[str, ...]]  # The categories known in each such feature.
    target: str
    layout: Layout

    @classmethod
    def of(cls, dataset: Dataset) -> Self:
        features = tuple(dataset.X.columns)
        layout = replace(
            dataset.layout, columns=dataset.layout.columns or (*features, dataset.target)
        )
        return cls(features, {}, dataset.target, layout).knowing(dataset.X)

    def knowing(self, X: pd.DataFrame) -> Self:
        categorical = {
            name: tuple(X[name].cat.categories)
            for name in self.features
            if is_categorical(X[name].dtype)
        }
        return replace(self, categorical=categorical)

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> Self:
        layout: dict[str, Any] = {
            key: tuple(value) if isinstance(value, list) else value
            for key, value in stored["layout"].items()
        }
        categorical = {name: tuple(known) for name, known in stored["categorical"].items()}
        return cls(tuple(stored["features"]), categorical, stored["target"], Layout(**layout))

    def read(self, source: Source, options: Options, labelled: bool = False) -> Table:
        """The file's table, with the names of the training file if it has none of its own."""
        layout = self.layout
        options = replace(
            options,
            like=layout,
            missing=(*layout.missing, *options.missing),
            verbatim=(*options.verbatim, *self.categorical),
        )
        table = read_table(source, options)
        if table.named:
            return table
        unlabelled = [name for name in layout.columns if name != self.target]
        orders = [list(layout.columns), *([] if labelled else [unlabelled, list(self.features)])]
        made_up = not layout.named or list(self.features) == numbered_names(len(self.features))
        if not (made_up or labelled or table.matrix or options.header == 0):
            raise InputError(
                f"{table.origin} has no header, so its columns cannot be matched by name; add "
                "one, or set dataset.header=false if they are in the training file's order"
            )
        for names in orders:
            if len(names) == len(table.names):
                if names != table.names and self.categorical and not table.matrix:
                    # Only now is it known which columns must stay text.
                    numbers = [at + 1 for at, name in enumerate(names) if name in self.categorical]
                    table = read_table(source, replace(options, verbatim=tuple(numbers)))
                return replace(table, names=names)
        raise InputError(
            f"{table.origin} has {len(table.names)} unnamed columns; expected "
            f"{len(layout.columns)} with the label"
            + f", or {len(unlabelled)} without"
            * (not labelled)
        )

    def frame(self, table: Table) -> pd.DataFrame:
        positions = {name: table.find(name) for name in self.features}
        absent = [name for name, at in positions.items() if at is None]
        if absent and not (table.sparse and all(name[1:].isdigit() for name in absent)):
            raise InputError(f"{table.origin} lacks the column(s) {listed(absent, 20)}")
        for name, twin in table.twins.items():
            if name in positions and table.names[twin] not in self.layout.columns:
                raise InputError(f"{table.origin} has two columns named {name!r}; rename one")
        if table.sparse and "x0" in table.names and "x0" not in self.layout.columns:
            raise InputError(f"{table.origin} counts features from 0, the training file from 1")
        columns: dict[str, Any] = {}
        for name, at in positions.items():
            if at is None:
                columns[name] = np.zeros(len(table))
            elif name in self.categorical:
                columns[name] = self._categories(table, at, name)
            else:
                columns[name] = as_numbers(table, at)
                self._check_percent(table, at, name)
        # A copy joins the columns into one block, which pays only when they are many.
        return pd.DataFrame(columns, copy=len(columns) > 64)

    def _categories(self, table: Table, at: int, name: str) -> pd.Categorical:
        """A known category is recognised in another spelling: Excel saves True as TRUE."""
        text, known = table.columns[at], {*self.categorical[name], *GAPS, *table.missing}
        if self.categorical[name] and isinstance(text, Text):
            spellings = {folded(word): word for word in self.categorical[name]}
            words = text.words.to_pylist()
            words = [word if word in known else spellings.get(folded(word), word) for word in words]
            table, at = replace(table, columns=[text.respelt(pa.array(words))]), 0
        return as_categories(table, at, name in self.layout.literal)

    def _check_percent(self, table: Table, at: int, name: str) -> None:
        had_sign = name in self.layout.percent
        if had_sign != (unit_of(table, at) == "%") and not is_empty(table, at):
            raise InputError(
                f"{table.origin}: {name!r} is written {'without' if had_sign else 'with'} percent "
                "signs, unlike in the training file, so its scale is in doubt; write it alike"
            )


def read_features(path: str | Path, schema: Schema, **format_options: Any) -> pd.DataFrame:
    """Every row of the file, in order, as the schema's features. Other columns are ignored."""
    options = Options.checked(**format_options)
    table = schema.read(Source(Path(path).expanduser(), options.member), options)
    frame = schema.frame(table)
    notes = list(table.notes) if table.named else []
    for name, known in schema.categorical.items():
        if known and len(unseen := frame[name].cat.categories.difference(known)):
            notes.append(f"{name!r} holds {listed(unseen, 5)}, never seen in training")
    for note in notes:
        warnings.warn(note, stacklevel=2)
    return frame
