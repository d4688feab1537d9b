"""The columns that a model was trained on."""

from dataclasses import asdict, dataclass, replace
from typing import Any, Self

import pandas as pd

from desrun.data.dataset import Dataset, FileLayout, is_categorical


@dataclass(frozen=True)
class Schema:
    """What `read_features` must know to read new rows as the training rows were read.

    Attributes
    ----------
    features : tuple of str
    categorical : dict
        The known categories of each categorical feature. The other features are numeric.
    target : str
        The name of the label column.
    layout : FileLayout
    """

    features: tuple[str, ...]
    categorical: dict[str, tuple[str, ...]]
    target: str
    layout: FileLayout

    @classmethod
    def of(cls, dataset: Dataset) -> Self:
        """The schema of a dataset's own columns."""
        features = tuple(dataset.X.columns)
        layout = replace(
            dataset.layout, columns=dataset.layout.columns or (*features, dataset.target)
        )
        return cls(features, {}, dataset.target, layout).with_categories_of(dataset.X)

    def with_categories_of(self, X: pd.DataFrame) -> Self:
        """A copy that knows the categories of the features `X`."""
        categorical = {
            name: tuple(dtype.categories.tolist())
            for name, dtype in zip(self.features, X.dtypes, strict=True)
            if is_categorical(dtype)
        }
        return replace(self, categorical=categorical)

    def to_dict(self) -> dict[str, Any]:
        """The schema as plain values, for a model file."""
        return asdict(self)

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> Self:
        """Undo `to_dict`."""
        layout: dict[str, Any] = {
            key: tuple(value) if isinstance(value, list) else value
            for key, value in stored["layout"].items()
        }
        categorical = {name: tuple(known) for name, known in stored["categorical"].items()}
        return cls(tuple(stored["features"]), categorical, stored["target"], FileLayout(**layout))
