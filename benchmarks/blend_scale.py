"""The time and memory of method=blend on long, wide and many-class tables, and its score on noise.

    python benchmarks/blend_scale.py [long] [wide] [classes] [groups] [noise]

Each size is fitted in a process of its own, on one thread.
"""

import json
import time
from functools import partial

import numpy as np
from harness import Table, cost_of, pin_environment, run_script, run_sections
from sklearn.datasets import make_classification

import desrun

N_TESTED = 2000


def measure_fit(n_rows, n_columns, n_classes):
    n_rows, n_columns, n_classes = int(n_rows), int(n_columns), int(n_classes)
    X, y = make_classification(
        n_rows + N_TESTED, n_columns, n_informative=12, n_classes=n_classes, random_state=0
    )
    desrun.BlendClassifier().fit(X[:1700, :2], y[:1700] % 2)  # Imports and compiling.
    model, clock = desrun.BlendClassifier(n_jobs=1), []

    def fit():
        model.fit(X[:n_rows], y[:n_rows], progress=lambda *_: clock.append(time.process_time()))

    cost = cost_of(fit)
    by_member = dict(zip(model.member_names_, np.diff(clock).round(1), strict=True))
    found = {"accuracy": model.score(X[n_rows:], y[n_rows:]), "by_member": by_member}
    print(json.dumps(cost | found))


def sizes(*shapes):
    columns = (
        "rows",
        "columns",
        "classes",
        "fit (CPU s)",
        "peak GB",
        "accuracy",
        "seconds by member",
    )
    table = Table("Scale", *columns)
    for shape in shapes:
        cost = run_script("blend_scale.py", "fit", *shape)
        table.row(*shape, cost["cpu"], cost["peak"], cost["accuracy"], cost["by_member"])


def long():
    sizes((20_000, 20, 2), (500_000, 20, 2))


def wide():
    sizes((2000, 2000, 2))


def classes():
    sizes((10_000, 20, 200))


def groups():
    """Many tiny groups, as repeated rows give, against none."""
    X, y = make_classification(4000, 10, n_informative=6, random_state=0)
    desrun.BlendClassifier().fit(X[:1700, :2], y[:1700])  # Imports and compiling.
    table = Table("4,000 rows", "groups", "fit (CPU s)")
    for title, codes in (
        ("none", None),
        ("3,000", np.arange(4000) % 3000),
        ("20", np.arange(4000) % 20),
    ):
        fit = partial(desrun.BlendClassifier(n_jobs=1).fit, X, y, groups=codes)
        table.row(title, cost_of(fit)["cpu"])


def noise():
    """Random labels on 300 independent rows, each of which may be repeated."""
    columns = "columns", "copies of a row", "groups", "held-out accuracy", "test accuracy"
    table = Table("Noise, the mean of 5 seeds", *columns)
    for n_columns, copies, grouped in (
        (10, 1, False),
        (500, 1, False),
        (10, 3, True),
        (10, 3, False),
    ):
        found = []
        for seed in range(5):
            rng = np.random.default_rng(seed)
            X, y = (
                rng.normal(size=(300 + N_TESTED, n_columns)),
                rng.integers(2, size=300 + N_TESTED),
            )
            rows = np.repeat(np.arange(300), copies)
            model = desrun.BlendClassifier(n_jobs=1)
            model.fit(X[rows], y[rows], groups=rows if grouped else None)
            found.append((model.held_out_score_, model.score(X[300:], y[300:])))
        table.row(n_columns, copies, grouped, *(100 * np.mean(found, axis=0)))


if __name__ == "__main__":
    pin_environment()
    sections = [long, wide, classes, groups, noise]
    run_sections(sections, sections, measure_fit, __doc__)
