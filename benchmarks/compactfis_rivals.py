"""Fit one of CompactFIS's rivals, with its defaults, on the folds of real_tables.py.

    python benchmarks/compactfis_rivals.py ebm|figs|rulefit|logistic [table ...]

Run it where compactfis_rivals.txt is installed. Each table's held-out probabilities, CPU seconds
and model sizes are kept in the cache, and a table that is there already is skipped.
"""

import sys
import time
import warnings

import numpy as np
import real_tables
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler


def on_numbers(model):
    """One-hot categories, and standardised numbers whose gaps are filled and flagged."""
    numbers = make_pipeline(SimpleImputer(strategy="median", add_indicator=True), StandardScaler())
    one_hot = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    categories = one_hot, make_column_selector(dtype_include="category")
    return make_pipeline(make_column_transformer(categories, remainder=numbers), model)


def ebm(X, y):
    from interpret.glassbox import ExplainableBoostingClassifier

    return ExplainableBoostingClassifier(n_jobs=1).fit(X, y), np.nan


def figs(X, y):
    from imodels import FIGSClassifier

    model = on_numbers(FIGSClassifier()).fit(X, y)
    return model, model[-1].complexity_


def rulefit(X, y):
    from imodels import RuleFitClassifier

    model = on_numbers(RuleFitClassifier(random_state=0)).fit(X, y)
    return model, model[-1].complexity_


def logistic(X, y):
    return on_numbers(LogisticRegression(max_iter=1000)).fit(X, y), np.nan


def result_path(rival, name):
    return real_tables.CACHE / "results" / rival / f"{name}.npz"


def run(fit, name):
    """`fit` returns a fitted model and its number of conditions."""
    path = result_path(fit.__name__, name)
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        np.savez(path, **cross_validate(fit, *real_tables.load(name)))


def cross_validate(fit, X, y):
    probabilities, seconds, sizes = np.empty((len(y), y.max() + 1)), [], []
    for train, test in real_tables.folds(y):
        started = time.process_time()
        model, size = fit(X.iloc[train], y[train])
        seconds.append(time.process_time() - started)
        sizes.append(size)
        probabilities[test] = model.predict_proba(X.iloc[test])
    return {"probabilities": probabilities, "seconds": seconds, "conditions": sizes}


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    fit = {fit.__name__: fit for fit in (ebm, figs, rulefit, logistic)}[sys.argv[1]]
    for name in sys.argv[2:] or [n for half in real_tables.HALVES for n in real_tables.names(half)]:
        run(fit, name)
