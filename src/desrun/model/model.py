"""An estimator together with all that is needed to put new rows before it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from desrun.core.arrays import Array, Floats
from desrun.core.errors import InputError
from desrun.core.parallel import limited_threads
from desrun.data import Encoder, Schema, read_features


@dataclass(frozen=True)
class Model:
    """X is a DataFrame or the path of a data file. Its columns are matched by name."""

    estimator: Any
    encoder: Encoder | None
    schema: Schema
    settings: dict[str, Any]
    provenance: dict[str, Any]

    @property
    def classes_(self) -> Array:
        return np.asarray(self.estimator.classes_)

    def predict(self, X: pd.DataFrame | str | Path) -> Array:
        return np.asarray(self.estimator.predict(self._inputs(X)))

    def predict_proba(self, X: pd.DataFrame | str | Path) -> Floats:
        return np.asarray(self.estimator.predict_proba(self._inputs(X)))

    def predictions(self, X: pd.DataFrame | str | Path) -> pd.DataFrame:
        """`prediction` and, if the method has probabilities, `probability_<class>` for each."""
        inputs = self._inputs(X)
        with limited_threads(getattr(self.estimator, "n_jobs", None) or -1):
            if not hasattr(self.estimator, "predict_proba"):
                return pd.DataFrame({"prediction": self.estimator.predict(inputs)})
            shares = self.estimator.predict_proba(inputs)
            # desrun's own estimators always answer with their most probable class.
            own = type(self.estimator).__module__.startswith("desrun.")
            labels = self.classes_[shares.argmax(axis=1)] if own else self.estimator.predict(inputs)
        table = pd.DataFrame(shares, columns=[f"probability_{label}" for label in self.classes_])
        table.insert(0, "prediction", labels)
        return table

    def explain(self, X: pd.DataFrame | str | Path) -> pd.DataFrame:
        if not hasattr(self.estimator, "explain"):
            raise InputError(
                f"method={self.settings['method']} gives no reasons; the rule and selection "
                "methods do, such as compactfis and descola"
            )
        return self.estimator.explain(self._inputs(X))

    def _inputs(self, X: pd.DataFrame | str | Path) -> Any:
        frame = read_features(X, self.schema) if isinstance(X, str | Path) else self._matched(X)
        return frame if self.encoder is None else self.encoder.transform(frame)

    def _matched(self, X: pd.DataFrame) -> pd.DataFrame:
        if not isinstance(X, pd.DataFrame):
            raise InputError("X must be a DataFrame or a path, so that columns match by name")
        if missing := [name for name in self.schema.features if name not in X.columns]:
            raise InputError(f"X lacks the column(s) {', '.join(map(repr, missing))}")
        frame = X[list(self.schema.features)]
        for name in self.schema.categorical:
            # pandas reads the codes 1 and 2 as 1.0 and 2.0 where a cell is empty.
            if frame[name].dtype.kind == "f":
                frame[name] = frame[name].convert_dtypes().astype("string")
        return frame
