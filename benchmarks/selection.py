"""The thesis's selection methods on letter, beside DESlib's KNORA-U at one fixed k."""

import json
import tempfile
from pathlib import Path

import numpy as np
from commands import METHODS
from harness import Table, best_seconds, command_seconds, pin_environment, run_peer

from desrun import KNORA, Bagging, DynamicEnsemble, RandomSubspace, load_dataset
from desrun.core.splitting import stratified_parts

POOLS = {
    "subspace": (RandomSubspace(10, 12), {"max_features": 12, "bootstrap": False}, 4),
    "bagging": (Bagging(10), {"max_samples": 0.66}, 10),
}


def one_fold(name):
    """Scaled rows: the pool's, the selection set's and the test's."""
    data = load_dataset(name)
    X, y = data.X.to_numpy(), np.unique(data.y, return_inverse=True)[1]
    X = np.ascontiguousarray((X - X.min(axis=0)) / np.ptp(X, axis=0))
    parts = stratified_parts(y, 20, np.random.default_rng(0))
    rows = {"pool": parts < 9, "selection": (parts >= 9) & (parts < 18), "test": parts >= 18}
    return {
        f"{a}_{part}": each[at] for a, each in (("X", X), ("y", y)) for part, at in rows.items()
    }


def fit_and_predict(model, data):
    X, y = (np.concatenate([data[f"{a}_pool"], data[f"{a}_selection"]]) for a in "Xy")
    model.fit(X, y, selection_rows=np.arange(len(data["y_pool"]), len(y)))
    return model.predict(data["X_test"])


def deslib_seconds(data, options, threads=1, algorithms=("brute", "kd_tree"), repeats=2):
    """With the faster of its neighbour searches."""
    with tempfile.TemporaryDirectory() as folder:
        np.savez(path := Path(folder) / "fold.npz", **data)
        arguments = map(json.dumps, (options, algorithms, repeats))
        return run_peer("selection_peer.py", path, *arguments, threads=threads)


def fresh_run_seconds(*arguments, **variables):
    with tempfile.TemporaryDirectory() as folder:
        return command_seconds(folder, *arguments, **variables)


def main():
    pin_environment()
    data, peer = one_fold("letter"), {}
    columns = ("threads", "desrun (s)", "DESlib (s)", "ratio", "target")
    table = Table("Selection on letter", "job", *columns)
    for threads in (1, 2):
        for name, (pool, options, target) in POOLS.items():
            model = DynamicEnsemble(KNORA("union", 7), pool, random_state=0, n_jobs=threads)
            ours = best_seconds(lambda model=model: fit_and_predict(model, data), 5)
            peer[name, threads] = theirs = deslib_seconds(
                data, {"n_estimators": 10} | options, threads
            )
            table.row(
                f"one fold, KNORA-U, k = 7, {name}", threads, ours, theirs, theirs / ours, target
            )

    default = ("method=descola", "dataset=letter")
    fresh_run_seconds(*default)
    for threads in (1, 2):
        ours = min(fresh_run_seconds(*default, f"n_jobs={threads}") for _ in range(2))
        theirs = 10 * peer["subspace", threads]
        what = "the default command, against 10 such folds"
        table.row(what, threads, ours, theirs, theirs / ours, 2)
    sweep = (f"method={','.join(METHODS)}", "pool=random_subspace,bagging", "dataset=letter")
    for threads in (1, 2):
        ours = fresh_run_seconds("-m", *sweep, f"n_jobs={threads}")
        theirs = 20 * (peer["subspace", threads] + peer["bagging", threads])
        what = f"{len(METHODS)} methods, whole grids, both pools, against 40 such folds"
        table.row(what, threads, ours, theirs, theirs / ours, 1)

    table = Table("Compiling on first use", "command", "added (s)", "target")
    for method in ("descola", "randomfis", "compactfis"):
        with tempfile.TemporaryDirectory() as cache:
            run = (f"method={method}", "dataset=wine")
            cold, again = (fresh_run_seconds(*run, NUMBA_CACHE_DIR=cache) for _ in range(2))
        table.row(f"`method={method}`", cold - again, "at most 10")


if __name__ == "__main__":
    main()
