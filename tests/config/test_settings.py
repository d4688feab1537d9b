"""A setting is honoured or refused, and text stays text."""

import sys
from pathlib import Path

import numpy as np
import pytest
import yaml

from desrun.config.compose import Composer
from desrun.config.schemas import common_defaults, file_defaults
from desrun.data import READING_OPTIONS
from desrun.store import find_runs
from tests.cli.commands import QUICK, desrun, write, write_table

__all__ = ["desrun"]


@pytest.mark.parametrize(
    ("argument", "reason"),
    [
        ("hydra/sweeper=optuna", "search="),
        ("hydra.sweeper._target_=other.Sweeper", "search="),
        ("+hydra.callbacks.mine._target_=mine.Callback", "do not run through Hydra"),
        ("hydra.run.dir=out", "results_dir"),
        ("hydra.sweep.dir=out", "results_dir"),
        ("hydra.job.chdir=true", "working folder"),
        ("hydra.output_subdir=.hydra", "config.yaml"),
        ("+hydra.job.env_set.A=1", "shell"),
        ("hydra.verbose=true", "own printing"),
        ("hydra/job_logging=default", "own printing"),
    ],
)
def test_hydra_settings_without_effect_are_refused(desrun, argument, reason):
    status, _, err = desrun(*QUICK, argument)
    assert (status, len(err.splitlines())) == (2, 1)
    assert reason in err


def test_hydras_resolver_and_flags_work(desrun):
    assert desrun(*QUICK, "results_dir=${hydra:runtime.cwd}/out").status == 0
    assert len(find_runs("out")) == 1
    info = desrun(*QUICK, "--info").out
    assert all(
        words in info for words in ("Config search path", "Defaults List", "n_estimators: 2")
    )
    assert yaml.safe_load(desrun(*QUICK, "--cfg", "job", "-p", "protocol").out) == {"folds": 3}
    assert "sweeper" in yaml.safe_load(desrun("--cfg", "hydra").out)["hydra"]


@pytest.mark.parametrize("name", ["cost ${usd}", "???", r"a\${b}"])
def test_column_names_and_missing_words_are_not_omegaconfs_syntax(desrun, name):
    write_table("a.csv", **{name: np.arange(30) % 3, "gaps": ["???", "1", "2"] * 10})
    words = ("dataset.path=a.csv", f"dataset.target={name}", "dataset.missing=???")
    out = desrun("method=knn", "protocol=holdout", *words).out
    assert "3 classes" in out
    assert "10 missing cells" in out


def test_the_reading_options_are_the_readers_own():
    listed = {key: value for key, value in file_defaults().items() if key not in common_defaults()}
    assert listed == {"path": None, "openml": None} | READING_OPTIONS


def test_a_sweep_composes_each_job_as_it_would_be_alone(desrun):
    write("conf/method/wide.yaml", "# @package _global_\nseed: 5\nmethod: {_target_: desrun.KNN}")
    composer = Composer([Path("conf").resolve()])
    swept = composer.from_arguments(
        ["method=knn,wide,ola", "dataset=seg,wine", "pool=trees,bagging"], True
    )
    for request in swept:
        arguments = [f"{key}={value}" for key, value in request.asked.items()]
        (alone,) = Composer([Path("conf").resolve()]).from_arguments(arguments)
        assert request.config == alone.config


def test_settings_that_no_method_uses_get_one_line(desrun):
    out = desrun(*QUICK, "pool=trees", "metric=cosine", "scoring=f1", "seed=1").out
    assert "Not used by random_forest: pool=trees, metric=cosine, scoring=f1\n" in out
    assert "Not used" not in desrun("method=knn", "dataset=wine", "metric=cosine").out


def test_a_run_records_which_settings_differ_from_their_defaults(desrun):
    words = ("pool.n_members=20", "method.k=7", "method.voting=hard", "selection_set=half")
    desrun("method=knora_u", "dataset=wine", *words)
    assert set(find_runs("results")[0].provenance["changed"]) == {"pool.n_members", "method.k"}
    desrun("method=descola", "dataset=wine", "protocol=holdout", "results_dir=inherited")
    assert find_runs("inherited")[0].provenance["changed"] == ["protocol"]


def test_a_users_file_takes_the_place_of_a_packaged_one_and_the_run_says_so(desrun):
    write("conf/method/svm.yaml", "_target_: sklearn.svm.SVC\nC: 10")
    write("conf/config.yaml", "another_apps_setting: 1")
    assert "not desrun's own" in desrun("method=svm", "dataset=wine", "protocol=holdout").out
    assert "search" not in find_runs("results")[0].settings


def test_an_edit_to_a_helper_or_a_library_anywhere_on_the_path_makes_a_new_run(desrun, tmp_path):
    write("conf/method/own.yaml", "_target_: own_user.Constant")
    write(
        "conf/method/own_user.py",
        "import own_library\nfrom sklearn.dummy import DummyClassifier\n"
        "class Constant(DummyClassifier):\n"
        "    def predict(self, X):\n"
        "        from own_helper import ANSWER\n"
        "        return [ANSWER] * len(X)\n",
    )
    write("site-packages/own_library/__init__.py", "")
    sys.path += [str(tmp_path / "elsewhere"), str(tmp_path / "site-packages")]
    for answer, version in (("1", 1), ("2 ", 1), ("2 ", 2), ("2 ", 2)):
        write("elsewhere/own_helper.py", f"ANSWER = {answer}")
        write(
            "site-packages/own_library-0.dist-info/METADATA",
            f"Name: own_library\nVersion: {version}",
        )
        assert desrun("method=own", "dataset=wine", "protocol=holdout").status == 0
    assert sorted(run.predictions()["predicted"].mean() for run in find_runs("results")) == [
        1,
        2,
        2,
    ]


def test_a_damaged_run_is_named_and_recomputed(desrun):
    desrun(*QUICK)
    folds = find_runs("results")[0].path / "folds.csv"
    folds.write_bytes(folds.read_bytes()[:-120])
    assert "folds.csv is damaged" in desrun("report").err
    out = desrun(*QUICK).out
    assert "folds.csv is damaged" in out
    assert "2 of 3 folds were already stored" in out


def test_the_summary_says_when_accuracy_hides_a_rare_class(desrun):
    write_table("a.csv", rows=200, stroke=np.where(np.arange(200) % 19 == 0, "yes", "no"))
    out = desrun("method=knn", "method.k=15", "dataset.path=a.csv", "dataset.target=stroke").out
    assert "no: 100.0 %, yes: 0.0 %" in out
    assert (
        "does not beat always answering the commonest class, no (94.50 %), and finds 0 of 11" in out
    )
    assert "commonest" not in desrun(*QUICK).out
