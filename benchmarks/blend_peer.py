"""CatBoost, AutoGluon and deskit, for blend.py. It runs in the peers' own environment.

    python blend_peer.py SYSTEM TABLE.parquet FOLD RESULT.npz [TABLE.parquet FOLD RESULT.npz ...]

Ray must not be installed there: AutoGluon then fits its bags one after another.
"""

import sys
import tempfile
import time
from importlib import import_module
from pathlib import Path

import numpy as np
import pandas as pd

BEST_QUALITY_SECONDS = 60


def read_fold(table_path, fold):
    """The training X and y, and the test X and y."""
    table = pd.read_parquet(table_path)
    tested = table.pop("fold").to_numpy() == int(fold)
    y = table.pop("label").to_numpy()
    return table[~tested], y[~tested], table[tested], y[tested]


def run_fold(fit, table_path, fold, result_path):
    """Store the test probabilities and the CPU seconds, and return the test rows.

    `fit(X, y)` returns the classes and a function that gives their probabilities.
    """
    X, y, X_test, y_test = read_fold(table_path, fold)
    started = time.process_time()
    classes, predict_proba = fit(X, y)
    fitted = time.process_time()
    probabilities = np.zeros((len(y_test), max(y.max(), y_test.max()) + 1))
    probabilities[:, np.asarray(classes, int)] = predict_proba(X_test)
    seconds = {"fit": fitted - started, "predict": time.process_time() - fitted}
    save(result_path, probabilities=probabilities, truth=y_test, **seconds)
    return X_test


def save(path, **arrays):
    """An interrupted run leaves no half-written result."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    np.savez(path.with_suffix(".part.npz"), **arrays)
    path.with_suffix(".part.npz").replace(path)


def catboost(X, y):
    from catboost import CatBoostClassifier

    categorical = list(X.select_dtypes("category"))

    def as_text(table):
        return table.astype(dict.fromkeys(categorical, str))

    model = CatBoostClassifier(thread_count=1, verbose=False, allow_writing_files=False)
    model.fit(as_text(X), y, cat_features=categorical)
    return model.classes_, lambda table: model.predict_proba(as_text(table), thread_count=1)


def autogluon(X, y, presets="medium_quality", **options):
    from autogluon.tabular import TabularPredictor

    folder = tempfile.TemporaryDirectory()
    kind = "binary" if len(set(y)) == 2 else "multiclass"
    model = TabularPredictor("label", problem_type=kind, path=folder.name, verbosity=0)
    model.fit(X.assign(label=y), presets=presets, num_cpus=1, num_gpus=0, **options)
    classes = np.unique(y)

    def predict_proba(table):
        with folder:
            return model.predict_proba(table).reindex(columns=classes, fill_value=0).to_numpy()

    return classes, predict_proba


def autogluon_best(X, y):
    return autogluon(
        X,
        y,
        presets="best_quality",
        time_limit=BEST_QUALITY_SECONDS,
        dynamic_stacking=False,  # Its trial fit needs Ray.
        ag_args_ensemble={"fold_fitting_strategy": "sequential_local"},
    )


PEERS = {peer.__name__: peer for peer in (catboost, autogluon, autogluon_best)}


def deskit(selector, inputs_path, result_path):
    """One of deskit's selectors, on the members' outputs that blend_ablation.py has stored."""
    kind = getattr(import_module(f"deskit.des.{selector.lower()}"), selector)
    with np.load(inputs_path) as stored:
        given = dict(stored)
    held_out, tested = (
        dict(enumerate(given[name].transpose(1, 0, 2).astype(float)))
        for name in ("held_out", "tested")
    )
    options = {"metric": "log_loss", "mode": "min"} if selector.startswith("DEWS") else {}
    router = kind(task="classification", preset="exact", **options)
    started = time.process_time()
    router.fit(given["X"], given["y"], held_out)
    seconds = time.process_time() - started
    shares = router.predict(given["X_test"], tested)
    save(result_path, probabilities=shares, truth=given["truth"], fit=seconds)


if __name__ == "__main__":
    system, *arguments = sys.argv[1:]
    jobs = [arguments[start : start + 3] for start in range(0, len(arguments), 3)]
    if system == "deskit":
        for job in jobs:
            deskit(*job)
    else:
        for library in ("catboost", "lightgbm", "xgboost", "autogluon.tabular"):
            import_module(library)  # So that the first fit's time does not include it.
        for job in jobs:
            run_fold(PEERS[system], *job)
