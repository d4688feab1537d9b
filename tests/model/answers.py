"""All that a loaded model can be asked, as plain JSON values.

format_1/recorded.json.gz holds what the released code answered for each model in that folder.
"""

import json

import numpy as np
import pandas as pd


def answers(model, rows):
    found = {"predictions": _table(model.predictions(rows)), "predict": model.predict(rows)}
    estimator = model.estimator
    if hasattr(estimator, "predict_proba"):
        found["predict_proba"] = model.predict_proba(rows)
    if hasattr(estimator, "get_params"):
        found["params"] = _settings(estimator.get_params())
    if hasattr(estimator, "explain"):
        found["explain"] = _table(model.explain(rows[:3]))
    if hasattr(estimator, "rules_text"):
        found["rules_text"] = estimator.rules_text()
        found["rules"], found["terms"] = _table(estimator.rules_), _table(estimator.terms_)
    if hasattr(estimator, "best_params_"):
        found["best_params"] = _settings(estimator.best_params_)
    inputs = rows[list(model.schema.features)]
    if model.encoder is not None:
        found["encoded_names"] = model.encoder.get_feature_names_out()
        inputs = model.encoder.transform(inputs)
    if hasattr(estimator, "pool_"):
        found["members"] = estimator.pool_.predict(inputs)
        found["member_rows"] = estimator.pool_.rows_
        found["member_features"] = estimator.pool_.features_
        found["selection_rows"] = estimator.selection_rows_
    if hasattr(estimator, "evaluate"):
        evaluation = estimator.evaluate(inputs, np.resize(model.classes_, len(rows)))
        found["measures"] = evaluation.measures
        if evaluation.grid is not None:
            found["grid"] = _table(evaluation.grid[:: 1 + len(evaluation.grid) // 10])
    return json.loads(json.dumps(found, default=lambda array: array.tolist()))


def _table(frame: pd.DataFrame):
    return {name: frame[name].tolist() for name in frame}


def _settings(values):
    """Nested estimators' own parameters are listed too, so the objects can be left out."""
    plain = str | int | float | None
    return {
        name: value
        for name, value in values.items()
        if isinstance(value, plain)
        or (isinstance(value, list | tuple) and all(isinstance(item, plain) for item in value))
    }
