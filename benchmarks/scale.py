"""Selection at scale: the thesis's largest job, two cores, 200,000 rows, odd shapes, categories.

Name the sections to run, or none for all. Times are CPU seconds on one thread, except in `cores`.
"""

import json
import sys
import time

import numpy as np
import pandas as pd
from harness import Table, best_seconds, peak_gigabytes, pin_environment, run_script
from selection import cpu_seconds, deslib_seconds, fit_and_predict, one_fold
from sklearn.neighbors import NearestNeighbors

from desrun import DESCOLA, KNORA, DynamicEnsemble, RandomSubspace
from desrun.data import Encoder
from desrun.neighbors import METRICS, Metric, search


def synthetic(sizes, n_features, n_classes=10, levels=None, distinct=None):
    """Overlapping Gaussian classes; `levels` makes features nominal, `distinct` repeats rows."""
    rng = np.random.default_rng(0)
    centres = rng.normal(size=(n_classes, n_features)) * min(1, 4 / np.sqrt(n_features))
    y = rng.integers(n_classes, size=sum(sizes))
    X = centres[y] + rng.normal(size=(len(y), n_features))
    if levels:
        codes = np.digitize(X, np.linspace(-1, 1, levels - 1))
        X = (codes[..., None] == np.arange(levels)).reshape(len(y), -1) * np.sqrt(0.5)
    if distinct:
        again = rng.integers(distinct, size=len(y))
        X, y = X[again], y[again]
    edges = np.cumsum(sizes)[:-1]
    return {
        f"{name}_{part}": values
        for name, whole in (("X", X), ("y", y))
        for part, values in zip(("pool", "selection", "test"), np.split(whole, edges), strict=True)
    }


def knora_u(n_members=10, n_features=None):
    pool = RandomSubspace(n_members, n_features)
    return DynamicEnsemble(KNORA("union", 7), pool, random_state=0, n_jobs=1)


def alone(sizes, n_features, n_members, subspace):
    """Seconds and peak memory of one job, in a process of its own."""
    return run_script("scale.py", "--alone", json.dumps([sizes, n_features, n_members, subspace]))


def largest_job():
    sizes = (5000, 10_000, 60_089)
    seconds, gigabytes = alone(sizes, 132, 100, 32)
    flops = 2 * (100 * 32 * 5000 * (10_000 + 60_089) + 132 * 10_000 * 60_089)
    square = np.random.default_rng(0).random((2048, 2048), np.float32)
    sgemm = 2 * 2048**3 / cpu_seconds(lambda: square @ square, 10)
    options = {"n_estimators": 100, "max_features": 32, "bootstrap": False}
    theirs = deslib_seconds(synthetic(sizes, 132), options, algorithms=["brute"], repeats=1)
    table = Table("The thesis's largest job, one thread", "measure", "desrun", "beside", "ratio")
    table.row("GFLOP/s, beside sgemm", flops / seconds / 1e9, sgemm / 1e9, flops / seconds / sgemm)
    table.row("seconds, beside DESlib", seconds, theirs, theirs / seconds)
    table.row("peak GB", gigabytes, "", "")


def metrics():
    data = synthetic((0, 10_000, 2000), 32)
    rows, queries = data["X_selection"], data["X_test"]
    columns = ("metric", "desrun (s)", "scikit-learn (s)", "ratio")
    table = Table("30 neighbours of 2,000 queries in 10,000 rows of 32", *columns)
    names = {"pearson": "correlation"}
    for name in ("euclidean", "canberra", "cosine", "pearson"):
        peer = NearestNeighbors(n_neighbors=30, algorithm="brute", metric=names.get(name, name))
        ours = cpu_seconds(lambda name=name: search(rows, queries, 30, Metric(name)))
        theirs = cpu_seconds(lambda peer=peer: peer.fit(rows).kneighbors(queries), 1)
        table.row(name, ours, theirs, theirs / ours)


def cores():
    columns = ("dataset", "one core (s)", "two cores (s)", "ratio", "same answers")
    table = Table("One fold of tuned DESCOLA", *columns)
    for name, size in (("letter", 12), ("penbased", 8)):
        data = one_fold(name)
        models = [
            DynamicEnsemble(DESCOLA(), RandomSubspace(10, size), random_state=0, n_jobs=threads)
            for threads in (1, 2)
        ]
        one, two = (best_seconds(lambda m=m, d=data: fit_and_predict(m, d), 9) for m in models)
        same = np.array_equal(*(model.predict_proba(data["X_test"]) for model in models))
        table.row(name, one, two, one / two, same)


def many_rows():
    columns = (
        "features",
        "50,000 (s)",
        "200,000 (s)",
        "ratio (quadratic: 16)",
        "peak GB",
    )
    table = Table("As many pool rows, selection rows and queries, one thread", *columns)
    for n_features in (2, 6, 20):
        small, large = (alone([n] * 3, n_features, 10, None) for n in (50_000, 200_000))
        table.row(n_features, small[0], large[0], large[0] / small[0], large[1])


def shapes():
    cases = {
        "wine's size": synthetic((80, 80, 18), 13, 3),
        "2 features": synthetic((9000, 9000, 2000), 2, 3),
        "2,000 features": synthetic((1500, 1500, 500), 2000),
        "200 classes": synthetic((6000, 6000, 2000), 16, 200),
        "100 distinct rows": synthetic((9000, 9000, 2000), 16, distinct=100),
        "all nominal": synthetic((6000, 6000, 2000), 8, levels=3),
        "one query": synthetic((9000, 9000, 1), 16),
    }
    table = Table(
        "KNORA-U on other shapes, one thread", "shape", "desrun (s)", "DESlib (s)", "ratio"
    )
    for name, data in cases.items():
        half = -(-data["X_pool"].shape[1] // 2)
        ours = cpu_seconds(lambda data=data: fit_and_predict(knora_u(), data))
        options = {"n_estimators": 10, "max_features": half, "bootstrap": False}
        theirs = deslib_seconds(data, options, algorithms=["brute", "kd_tree"][: 1 + (half < 20)])
        table.row(name, ours, theirs, theirs / ours)


def categories():
    columns = ("metric", "10 categories (s)", "1,000 (s)", "ratio", "peak GB")
    table = Table(
        "Tuned DESCOLA on 150,000 rows of three categorical columns and a number", *columns
    )
    for metric in METRICS:
        few, many = (run_script("scale.py", "--categories", n, metric) for n in (10, 1000))
        table.row(metric, few[0], many[0], many[0] / few[0], many[1])


def measure_categories(n_categories, metric):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({c: pd.Categorical(rng.integers(n_categories, size=150_000)) for c in "abc"})
    X["x"] = rng.normal(size=len(X)).round(2)
    start, encoder = time.process_time(), Encoder().fit(X[:100_000])
    model = DynamicEnsemble(metric=metric, random_state=0, n_jobs=1)
    rows, y = encoder.transform(X), X.x > 0
    model.fit(rows[:100_000], y[:100_000], column_sources=encoder.column_sources_)
    model.predict(rows[100_000:])
    print(json.dumps([time.process_time() - start, peak_gigabytes()]))


def measure_alone(sizes, n_features, n_members, subspace):
    fit_and_predict(knora_u(2), synthetic((20_000, 5000, 5000), 2))  # Loads the kernels.
    data, start = synthetic(sizes, n_features), time.process_time()
    fit_and_predict(knora_u(n_members, subspace), data)
    print(json.dumps([time.process_time() - start, peak_gigabytes()]))


if __name__ == "__main__":
    pin_environment()
    sections = {
        each.__name__: each for each in (largest_job, metrics, cores, many_rows, shapes, categories)
    }
    if sys.argv[1:2] == ["--alone"]:
        measure_alone(*json.loads(sys.argv[2]))
    elif sys.argv[1:2] == ["--categories"]:
        measure_categories(int(sys.argv[2]), sys.argv[3])
    else:
        for section in sys.argv[1:] or sections:
            sections[section]()
