"""The study `experiment=cruz2018` beside a DESlib script, on the very same rows.

python benchmarks/cruz2018.py [--splits N] [DATASET ...]
"""

import argparse
import resource
import tempfile
from itertools import islice
from pathlib import Path

import harness

harness.pin_environment()

import numpy as np  # noqa: E402
import pandas as pd  # noqa: E402

import desrun  # noqa: E402
from desrun.core.memo import digest  # noqa: E402
from desrun.data import Encoder  # noqa: E402
from desrun.store import find_runs  # noqa: E402

CACHE = harness.ROOT / ".benchmark_cache" / "cruz2018"
TIMED_SPLITS = 2  # Of each dataset. On the others, DESlib's members remember their answers.


def study_seconds(folder, *arguments):
    """The CPU time of the whole command on one thread: start-up, storing and the report too."""

    def used():
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    before = used()
    harness.command_seconds(folder, "experiment=cruz2018", "n_jobs=1", *arguments)
    return used() - before


def saved_splits(run):
    """Write the pool, selection and test rows of each of the run's splits. Yields the files."""
    dataset = desrun.load_dataset(run.settings["dataset"])
    y, tested = np.unique(dataset.y, return_inverse=True)[1], run.predictions()
    for fold, seed in enumerate(run.folds()["random_state"]):
        test = tested["row"][tested["fold"] == fold].to_numpy()
        train = np.setdiff1d(np.arange(len(y)), test)
        X = Encoder("standard", sparse=False).fit(dataset.X.take(train)).transform(dataset.X)
        # The seed and the share alone decide which rows judge the pool.
        divided = desrun.DynamicEnsemble(
            desrun.Majority(), random_state=seed, selection_fraction=1 / 3
        ).fit(X[train], y[train])
        selection = train[divided.selection_rows_]
        split = {"seed": seed, "timed": fold < TIMED_SPLITS}
        parts = {"pool": np.setdiff1d(train, selection), "selection": selection, "test": test}
        for name, rows in parts.items():
            split |= {f"X_{name}": X[rows], f"y_{name}": y[rows]}
        path = CACHE / f"{dataset.name}-{fold}-{digest(*split.values()).hex()[:12]}.npz"
        CACHE.mkdir(parents=True, exist_ok=True)
        np.savez(path, **split)
        yield path


def deslib_study(runs, n_splits):
    """Its accuracies on each dataset's first `n_splits`, and its CPU seconds for all splits."""
    accuracies, seconds = {}, 0.0
    for name, run in {run.settings["dataset"]: run for run in runs}.items():
        results = harness.run_peer("cruz2018_peer.py", *islice(saved_splits(run), n_splits))
        accuracies |= {(name, fold): each["accuracies"] for fold, each in enumerate(results)}
        seconds += run.n_folds * np.mean([each["seconds"] for each in results[:TIMED_SPLITS]])
    return pd.DataFrame(accuracies).T.rename_axis(["dataset", "fold"]), seconds


def compare(results, seconds, n_splits):
    """Print desrun's `results`, which took `seconds`, beside DESlib's."""
    theirs, their_seconds = deslib_study(find_runs(results), n_splits)
    folds = desrun.load_results(results)
    ours = folds.pivot(index=["dataset", "fold"], columns="method", values="accuracy")
    ours = ours.loc[theirs.index]
    table = harness.Table(
        f"Mean accuracy (%) on {len(ours)} splits",
        *("method", "desrun", "DESlib", "difference", "its standard error", "largest on a dataset"),
    )
    for method in theirs:
        gaps = 100 * (ours[method] - theirs[method])
        by_dataset = gaps.groupby("dataset").mean()
        widest = by_dataset.abs().idxmax()
        table.row(
            method,
            *(f"{100 * side[method].mean():.2f}" for side in (ours, theirs)),
            f"{gaps.mean():+.2f}",
            f"{gaps.sem():.2f}",
            f"{by_dataset[widest]:+.2f} ({widest})",
        )
    print(
        f"\nCPU seconds on one thread: desrun {seconds:.0f}, DESlib {their_seconds:.0f}, which is "
        f"{their_seconds / seconds:.1f} times as many. DESlib is timed on {TIMED_SPLITS} splits of "
        "each dataset, and scaled up to all of them."
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("datasets", nargs="*", help="by default, all of the study's")
    parser.add_argument("--splits", type=int, help="how many DESlib runs; by default, all")
    options = parser.parse_args()
    narrowed = [f"dataset={','.join(options.datasets)}"] if options.datasets else []
    with tempfile.TemporaryDirectory() as folder:
        seconds = study_seconds(folder, *narrowed)
        compare(Path(folder, "results"), seconds, options.splits)


if __name__ == "__main__":
    main()
