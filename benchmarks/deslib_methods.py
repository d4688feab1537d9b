"""Fit plus predict beside DESlib, with a fitted pool of 100 trees on letter.

python benchmarks/deslib_methods.py [--depth D] [METHOD ...]
"""

import argparse
import json
import tempfile
from pathlib import Path
from statistics import geometric_mean

import harness

harness.pin_environment()

import numpy as np  # noqa: E402
from deslib_peer import bagged_trees, fit_and_predict_seconds  # noqa: E402

import desrun  # noqa: E402

_BY_NEIGHBOURS = """
    OLA LCA MLA Rank MCB APriori APosteriori DESP KNOP DESKNN DESMI METADES
    RRC DESKL MinimumDifference Exponential Logarithmic
"""
# By DESlib's class: its options, and our selector.
METHODS = {
    **{name: ({"k": 7}, getattr(desrun, name)(k=7)) for name in _BY_NEIGHBOURS.split()},
    "KNORAE": ({"k": 7}, desrun.KNORA("shrink", k=7)),
    "KNORAU": ({"k": 7}, desrun.KNORA("union", k=7)),
    "DESClustering": ({"random_state": 0}, desrun.DESClustering()),
    "SingleBest": ({}, desrun.SingleBest()),
    "StaticSelection": ({}, desrun.StaticSelection()),
    "StackedClassifier": ({}, desrun.Stacked()),
}
SLOWEST = ("DESClustering", "DESKNN", "RRC")  # in DESlib
SAMPLES = {"DESKNN": {"n_queries": 200}, "RRC": {"n_rows": 900}}


def parts(X, y, sizes):
    """Shuffled rows for the pool, the selection set and the test."""
    shuffled = np.split(np.random.default_rng(0).permutation(len(y)), np.cumsum(sizes))
    named = dict(zip(("pool", "selection", "test"), shuffled, strict=True))
    return {f"X_{n}": X[rows] for n, rows in named.items()} | {
        f"y_{n}": y[rows] for n, rows in named.items()
    }


def letter():
    dataset = desrun.load_dataset("letter")
    return dataset.X.to_numpy() / 15, np.unique(dataset.y, return_inverse=True)[1]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("methods", nargs="*", default=list(METHODS))
    parser.add_argument("--depth", type=int, help="of the trees; by default unlimited")
    options = parser.parse_args()
    data = parts(*letter(), (9000, 9000))
    pool = bagged_trees(data, 100, options.depth)
    with tempfile.TemporaryDirectory() as folder:
        np.savez(path := Path(folder, "data.npz"), **data)
        asked = {name: (METHODS[name][0], SAMPLES.get(name, {})) for name in options.methods}
        peer = harness.run_peer("deslib_peer.py", "times", path, json.dumps([options.depth, asked]))
    table = harness.Table(
        "Fit plus predict: 100 fitted trees, letter (9,000 selection rows, 2,000 queries), k = 7",
        "method",
        "desrun (s)",
        "DESlib (s)",
        "ratio",
    )
    ratios = {}
    for name in options.methods:
        model = desrun.DynamicEnsemble(METHODS[name][1], pool, random_state=0, n_jobs=1)
        seconds = min(fit_and_predict_seconds(model, data) for _ in range(4))
        ratios[name] = peer[name] / seconds
        table.row(name, seconds, peer[name], ratios[name])
    table.row("geometric mean", "", "", geometric_mean(ratios.values()))
    if usual := [ratio for name, ratio in ratios.items() if name not in SLOWEST]:
        table.row(f"without {', '.join(SLOWEST)}", "", "", geometric_mean(usual))
    print(
        "\nCPU seconds on one thread, the best of up to four runs. DESlib searches by brute force, "
        "which beat its trees and FAISS here. Its DESKNN predicts a tenth of the queries and "
        "its RRC fits on a tenth of the rows, and those times are multiplied by ten."
    )


if __name__ == "__main__":
    main()
