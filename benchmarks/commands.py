"""What the command line costs: start-up, a finished sweep's rerun, and the runner's own work."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from harness import Table, best_seconds, pin_environment

from desrun.core.contract import Classifier, Evaluation
from desrun.experiment import DataSource, Job, Method, Session

IMPORTS = "import hydra, numba, numpy, pandas, sklearn.base, tqdm"
FUSIONS = ("knora_cu", "knn_knora_cf", "knn_cu", "knora_knn_cf", "knn_knora_uf")
FAMILIES = ("knora", "klunora", "descola", *FUSIONS)
METHODS = [
    *(f"{family}_{variant}" for family in FAMILIES for variant in "eu"),
    *("knora_e_w", "knora_u_w", "knora_e_p", "knora_u_p", "descola_uu", "deslca", "majority"),
]


class Idle(Classifier):
    """Does no work, but returns as much as DESCOLA does."""

    grid = pd.DataFrame(
        {"k": np.arange(900) // 30, "v": np.arange(900) % 30}
        | {"tuning_accuracy": np.arange(900) / 9000, "accuracy": np.arange(900) / 2000}
    )

    def fit(self, X, y):
        self.classes_ = np.unique(y)
        return self

    def predict_proba(self, X):
        return np.eye(len(self.classes_))[np.arange(len(X)) % len(self.classes_)]

    def answer(self, X):
        return self.classes_[np.arange(len(X)) % len(self.classes_)], self.predict_proba(X)

    def evaluate(self, X, y):
        return Evaluation(grid=self.grid)


def seconds(folder, *arguments, repeats=5):
    command = [sys.executable, *arguments]
    return best_seconds(
        lambda: subprocess.run(command, cwd=folder, capture_output=True, check=True), repeats
    )


def overhead_seconds(folder, jobs=23):
    session = Session()
    start = time.perf_counter()
    for number in range(jobs):
        method = Method(Idle(), {"method": f"idle{number}"})
        session.run(session.plan(Job(DataSource("letter"), method, results_dir=Path(folder))))
    return (time.perf_counter() - start) / (10 * jobs)


def main():
    pin_environment()
    table = Table("Commands (seconds)", "what", "measured", "baseline", "figure")
    with tempfile.TemporaryDirectory() as folder:
        for command in ("--help", "list"):
            taken = seconds(folder, "-m", "desrun", command)
            table.row(f"`desrun {command}`", taken, "", taken)

        imports = seconds(folder, "-c", IMPORTS)
        for method in ("descola", "randomfis"):
            run = (f"method={method}", "dataset=wine", "force=true")
            taken = seconds(folder, "-m", "desrun", *run)
            what = f"warm {method} on wine, beyond its imports"
            table.row(what, taken, imports, taken - imports)

        sweep = ("-m", "desrun", "-m", f"method={','.join(METHODS)}")
        sweep += ("pool=random_subspace,bagging", "protocol=holdout", "dataset=wine,glass")
        few, many = (seconds(folder, *sweep, f"seed=range({n})", repeats=2) for n in (1, 4))
        jobs = 4 * len(METHODS)
        table.row(f"rerun of {4 * jobs} finished jobs, a job", many, "", many / (4 * jobs))
        table.row("the same, for each further job", many, few, (many - few) / (3 * jobs))

        taken = overhead_seconds(folder)
        table.row("the runner's own work on a fold of letter", taken, "", taken)


if __name__ == "__main__":
    main()
