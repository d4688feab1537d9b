"""An estimator together with all that is needed to put new rows before it."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self, TypeAlias

import numpy as np
import pandas as pd
import sklearn
from sklearn.base import BaseEstimator

import desrun
from desrun.core.arrays import Array, Floats
from desrun.core.contract import answer, innermost, layers, unwrap, wrapped
from desrun.core.errors import InputError
from desrun.core.parallel import limited_threads
from desrun.data import Encoder, Schema, read_features
from desrun.data.dataset import FileLayout
from desrun.data.reading.table import numbered_names

Rows: TypeAlias = pd.DataFrame | str | Path | Array


@dataclass(frozen=True)
class Model:
    """A fitted estimator with its preprocessing, as `load_model` returns it.

    Its methods take rows `X` as a DataFrame, or as the path of a data file. Columns are matched by
    name, and any others are ignored. An array must have the training columns, in order.

    Attributes
    ----------
    estimator : estimator
        The fitted classifier.
    encoder : Encoder or None
        Turns the columns into the estimator's numbers. None if it takes them as they are.
    schema : Schema
        The columns that it was trained on.
    settings : dict
        The settings of the run that trained it.
    provenance : dict
        The data, code and library versions that it was trained with.

    Examples
    --------
    >>> from desrun import KNN
    >>> rows = pd.DataFrame({"height": [1.0, 2.0, 8.0, 9.0]})
    >>> model = Model.of(KNN(k=1).fit(rows, ["low", "low", "tall", "tall"]))
    >>> model.predict(pd.DataFrame({"name": ["oak"], "height": [7.5]})).tolist()
    ['tall']
    """

    estimator: BaseEstimator
    encoder: Encoder | None
    schema: Schema
    settings: dict[str, Any]
    provenance: dict[str, Any]

    @classmethod
    def of(cls, estimator: BaseEstimator) -> Self:
        """The model of a classifier that you have fitted yourself. It gets its rows as they are.

        Parameters
        ----------
        estimator : estimator
            Any fitted scikit-learn classifier, such as one of desrun's or a Pipeline.
        """
        from desrun.model.bare import training_columns

        columns = training_columns(estimator)
        names = tuple(columns.names if columns.named else numbered_names(len(columns.names)))
        categorical = {
            name: tuple(known)
            for name, known in zip(names, columns.categories, strict=True)
            if known is not None
        }
        schema = Schema(names, categorical, "label", FileLayout((*names, "label"), columns.named))
        versions = {"desrun": desrun.__version__, "scikit-learn": sklearn.__version__}
        provenance = {"versions": versions, "fitted_on": "table" if columns.named else "array"}
        return cls(estimator, None, schema, {"method": type(estimator).__name__}, provenance)

    @property
    def classes_(self) -> Array:
        """The labels, in the order of the columns of `predict_proba`."""
        return np.asarray(self.estimator.classes_)

    def predict(self, X: Rows) -> Array:
        """The label of each row of `X`."""
        return np.asarray(self.estimator.predict(self._inputs(X)))

    def predict_proba(self, X: Rows) -> Floats:
        """The probability of each class, for each row of `X`."""
        return np.asarray(self.estimator.predict_proba(self._inputs(X)))

    def predictions(self, X: Rows) -> pd.DataFrame:
        """For each row of `X`: `prediction`, and `probability_<class>` if the method has any."""
        inputs = self._inputs(X)
        with limited_threads(getattr(innermost(self.estimator), "n_jobs", None) or -1):
            labels, shares = answer(self.estimator, inputs)
        if shares is None:
            return pd.DataFrame({"prediction": labels})
        table = pd.DataFrame(shares, columns=[f"probability_{label}" for label in self.classes_])
        table.insert(0, "prediction", labels)
        return table

    def explain(self, X: Rows) -> pd.DataFrame:
        """For each row of `X`: the rules that fired, or the neighbours and the members selected."""
        if not hasattr(self.explainer(), "explain"):
            raise InputError(
                f"method={self.settings['method']} gives no reasons; the rule and selection "
                "methods do, such as compactfis and descola"
            )
        inputs = self._inputs(X)
        inner, inner_inputs = unwrap(self.estimator, inputs)
        reasons = inner.explain(inner_inputs)
        if inner is not self.estimator and "prediction" in reasons:
            # A calibration or a threshold around it has the last word.
            reasons["prediction"] = np.asarray(self.estimator.predict(inputs))[reasons["row"]]
        return reasons

    def explainer(self) -> BaseEstimator | None:
        """The classifier inside any Pipeline, search or calibration, which has the reasons.

        It is None if several copies answer together, since no one of them explains the answer.
        """
        if any(len(wrapped(layer)) > 1 for layer in layers(self.estimator)):
            return None
        return innermost(self.estimator)

    def save(self, path: str | Path) -> list[str]:
        """Write the model to `path`, as `save_model` does."""
        from desrun.model.file import save_model  # That module imports this one.

        return save_model(self, path)

    def _inputs(self, X: Rows) -> pd.DataFrame | Array:
        fitted_on = self.provenance.get("fitted_on")  # Only a model made by `of` has this.
        if fitted_on is None or isinstance(X, str | Path):
            X = read_features(X, self._schema_for(X))
        # Otherwise the cells stay as they are, since the estimator was fitted on such cells.
        if isinstance(X, pd.DataFrame) and fitted_on == "table":
            X = X.rename(columns=str)
            if missing := [name for name in self.schema.features if name not in X.columns]:
                raise InputError(f"X lacks the column(s) {', '.join(map(repr, missing))}")
            X = X[list(self.schema.features)]
        elif isinstance(X, pd.DataFrame) and fitted_on == "array":
            X = X.set_axis(range(X.shape[1]), axis="columns")
        return X if self.encoder is None else self.encoder.transform(X)

    def _schema_for(self, X: Rows) -> Schema:
        """Numbers in memory have no percent signs; they are on the scale that reading gives."""
        layout = self.schema.layout
        if isinstance(X, str | Path) or not layout.percent:
            return self.schema
        text = X.select_dtypes(exclude="number") if isinstance(X, pd.DataFrame) else ()
        signed = tuple(name for name in layout.percent if name in text)
        return replace(self.schema, layout=replace(layout, percent=signed))
