import re
import signal
import subprocess
import sys
from functools import partial
from pathlib import Path

import pandas as pd
import pytest

from desrun import load_results
from desrun.store import find_runs
from tests.cli.commands import untimed, write
from tests.slurm.conftest import ARRAY_LIMIT, slurm, wait_until

ON_SLURM = ("hydra/launcher=slurm", "hydra.launcher.cpus_per_task=1", "hydra.launcher.mem_gb=1")
TOY = ("-m", "method=toy", "dataset=wine")
TOY_CODE = """
import os, signal, time
from sklearn.dummy import DummyClassifier

class Toy(DummyClassifier):
    def __init__(self, seconds=0, fate="live", n_jobs=None, random_state=None):
        super().__init__(random_state=random_state)
        self.seconds, self.fate, self.n_jobs = seconds, fate, n_jobs

    def fit(self, X, y):
        with open("fits.txt", "a") as log:
            print(self.random_state, self.n_jobs, os.environ.get("SLURM_CPUS_PER_TASK"),
                  os.environ.get("SLURM_RESTART_COUNT", 0), file=log)
        if self.fate == "killed":
            os.kill(os.getpid(), signal.SIGKILL)
        held = b"x" * 1500 * 2**20 if self.fate == "greedy" else None
        time.sleep(60 if held else self.seconds)
        return super().fit(X, y)
"""


@pytest.fixture(autouse=True)
def study(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write("conf/method/toy.yaml", "_target_: toy.Toy")
    write("conf/method/toy.py", TOY_CODE)


def start(*arguments):
    command = [sys.executable, "-m", "desrun", *arguments]
    # A shell's background jobs ignore Ctrl-C, and their children would inherit that.
    heed = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen(command, text=True, preexec_fn=heed, **pipes)


def run(*arguments):
    process = start(*arguments)
    out, err = process.communicate(timeout=900)
    return process.returncode, out, err


def fits():
    return pd.read_csv("fits.txt", sep=" ", names=["seed", "threads", "cores", "restarts"])


def test_over_a_thousand_jobs_fit_the_array_limit_and_nothing_floods_the_terminal():
    status, out, err = run(*TOY, "protocol=holdout", "seed=range(1100)", *ON_SLURM)
    assert (status, err) == (0, "")
    assert int(re.search(r"1100 jobs as (\d+) tasks", out)[1]) <= ARRAY_LIMIT
    assert len(find_runs("results")) == 1100


def test_a_task_gets_the_cores_that_it_asked_for():
    assert run(*TOY, "protocol=holdout", *ON_SLURM, "hydra.launcher.cpus_per_task=2")[0] == 0
    assert fits()[["threads", "cores"]].to_numpy().tolist() == [[2, 2]]


def test_a_forced_job_that_runs_out_of_time_resumes_at_its_next_fold():
    limit = ("hydra.launcher.timeout_min=1", "hydra.launcher.signal_delay_s=20")
    retries = "hydra.launcher.max_num_timeout=20"
    status, _, err = run(*TOY, "method.seconds=7", "force=true", *ON_SLURM, *limit, retries)
    assert status == 0, err
    restarts = fits()["restarts"].max()
    assert restarts >= 1
    assert len(fits()) <= 10 + restarts  # Only the fold in progress is lost.


def test_killed_and_greedy_jobs_are_reported_and_the_others_finish():
    one_task = "hydra.launcher.array_parallelism=1"
    fates = "method.fate=live,killed,greedy,spared"
    status, _, err = run(*TOY, "protocol=holdout", fates, *ON_SLURM, one_task)
    assert status == 1
    failed = re.findall(r"^  method\.fate=(\w+): its task ended early", err, re.MULTILINE)
    assert failed == ["killed", "greedy"]
    assert sorted(load_results("results")["method.fate"]) == ["live", "spared"]


def test_an_interruption_cancels_the_queued_jobs():
    process = start(*TOY, "method.seconds=60", "seed=range(4)", *ON_SLURM)
    wait_until(Path("fits.txt").exists, 120)
    process.send_signal(signal.SIGINT)
    out, _ = process.communicate(timeout=60)
    assert process.returncode == 130
    assert "Cancelled 4 unfinished tasks" in out
    wait_until(lambda: not slurm("squeue", "--noheader"), 90)


@pytest.mark.parametrize(
    "table",
    [
        ("4.2", "dataset=wine,liver", "seed=0"),
        ("leaderboard", "dataset=wine_keel,heart", "method=knn,majority,compactfis"),
    ],
    ids=lambda table: table[0],
)
def test_tables_come_out_as_they_do_here(table):
    assert run("table", *table, "n_jobs=1", "results_dir=here")[0] == 0
    status, _, err = run("table", *table, *ON_SLURM)
    assert status == 0, err
    pd.testing.assert_frame_equal(untimed("results"), untimed("here"))
