import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from desrun.store import find_runs
from tests.cli.commands import write, write_table

FOREST = ("method=random_forest", "method.n_estimators=2")
CLASSIFIER = """
from sklearn.dummy import DummyClassifier
from own_answers.choice import ANSWER

class Constant(DummyClassifier):
    def predict(self, X):
        return [ANSWER] * len(X)
"""


@pytest.mark.parametrize(
    "name", ["my data (1) [é]", "a,b", "it's", "50% = ½; #1", "${x}", "back\\slash", "'q'", "007"]
)
@pytest.mark.parametrize("flags", [(), ("-m",)])
def test_paths_need_no_quoting(desrun, name, flags):
    write_table(f"{name}/{name}.csv")
    arguments = (f"dataset.path={name}/{name}.csv", f"results_dir={name}", "protocol=holdout")
    assert desrun(*flags, *FOREST, *arguments).status == 0
    assert [run.settings["dataset"] for run in find_runs(name)] == [name]


def test_column_names_need_no_quoting(desrun):
    noise = np.random.default_rng(1).random(30).round(2)
    awkward = {"Weight [kg]": noise, "nº": noise, "Diagnóstico (final), 2": np.arange(30) % 3}
    write_table("a.csv", **awkward)
    columns = ("dataset.target=Diagnóstico (final), 2", "dataset.drop=[Weight [kg], nº,1]")
    out = desrun(*FOREST, "dataset.path=a.csv", "protocol=holdout", *columns).out
    assert "2 features" in out
    assert "3 classes" in out


def test_a_file_named_like_a_dataset_gets_no_published_figure(desrun):
    write_table("wine.csv")
    out = desrun("method=majority", "dataset.path=wine.csv").out
    assert "majority on wine" in out
    assert "Vriesmann" not in out


def test_a_sweep_takes_several_files(desrun):
    write_table("é 1.csv")
    write_table("é 2.csv", seed=1)
    desrun("-m", *FOREST, "protocol=holdout", "dataset.path=é 1.csv,é 2.csv")
    assert [run.settings["dataset"] for run in find_runs("results")] == ["é 1", "é 2"]


def test_a_test_file_is_the_default_split_and_stays_out_of_cross_validation(desrun):
    write_table("train.csv")
    write_table("test.csv", rows=12, seed=1)
    files = ("dataset=file", "dataset.path=train.csv", "dataset.test_path=test.csv")
    desrun(*FOREST, *files)
    assert "test_path is not used" in desrun(*FOREST, *files, "protocol=3fold").out
    sizes = {run.settings["protocol"]: len(run.predictions()) for run in find_runs("results")}
    assert sizes == {"predefined": 12, "3fold": 30}


def test_a_moved_file_is_the_same_data_and_an_edited_one_is_not(desrun):
    write_table("here/a.csv")
    desrun(*FOREST, "protocol=holdout", "dataset.path=here/a.csv")
    shutil.move("here", "there")
    arguments = (*FOREST, "protocol=holdout", "dataset.path=there/a.csv")
    assert "already stored" in desrun(*arguments).out
    write_table("there/a.csv", seed=1)
    assert "already stored" not in desrun(*arguments).out


def test_own_dataset_method_and_experiment_files(desrun):
    write_table("a.csv")
    write("my conf/dataset/clinic.yaml", "path: a.csv\ndrop: [mass]\nprotocol: 3fold")
    write("my conf/method/tree.yaml", "# A tree\n_target_: sklearn.tree.DecisionTreeClassifier")
    write(
        "my conf/experiment/study.yaml",
        "# @package _global_\ndefaults: [override /dataset: clinic, override /method: tree]\n"
        "hydra: {mode: MULTIRUN, sweeper: {params: {method.max_depth: '1,2', seed: '0,1,2'}}}",
    )
    assert desrun("--config-dir", "my conf", "experiment=study", "seed=4").status == 0
    keys = ("dataset", "method", "protocol", "seed", "method.max_depth")
    assert sorted(tuple(map(run.settings.get, keys)) for run in find_runs("results")) == [
        ("clinic", "tree", "3fold", 4, depth) for depth in (1, 2)
    ]
    assert "A tree" in desrun("list", "method", "--config-dir", "my conf").out


@pytest.mark.parametrize(("pdf", "status"), [("false", 0), ("true", 1)])
def test_an_experiment_fails_if_its_pdf_cannot_be_made(desrun, monkeypatch, pdf, status):
    report = f"{{pdf: {pdf}, panels: 0}}"
    write("conf/experiment/paper.yaml", f"# @package _global_\nexperiment: {{report: {report}}}")
    monkeypatch.setenv("PATH", "")
    done = desrun("experiment=paper", "method=majority", "dataset=wine", "protocol=holdout")
    assert (done.status, "pdflatex is not installed" in done.err) == (status, bool(status))
    assert Path("results/report/report.tex").exists()


def test_a_dataset_file_may_build_on_the_catalogue_and_its_typos_are_named(desrun):
    write("conf/dataset/quick.yaml", "defaults: [wine, _self_]\nprotocol: holdout")
    write("conf/dataset/typo.yaml", "pth: a.csv")
    assert "on wine (holdout" in desrun(*FOREST, "dataset=quick").out
    assert "did you mean dataset.path?" in desrun(*FOREST, "dataset=typo").err


def test_an_edit_to_a_users_class_or_to_what_it_imports_is_never_served_stale(desrun):
    write("conf/method/own.yaml", "_target_: own_classifier.Constant")
    write("conf/method/own_classifier.py", CLASSIFIER)
    for answer in (1, 2, 2):
        write("conf/method/own_answers/choice.py", f"ANSWER = {answer}")
        assert desrun("method=own", "dataset=wine", "protocol=holdout").status == 0
    runs = find_runs("results")
    assert sorted(run.predictions()["predicted"].mean() for run in runs) == [1, 2]


def test_a_users_selector_runs_in_a_pool(desrun):
    write("conf/method/own.yaml", "_target_: own_selector.Own\nk: 3")
    write("conf/method/own_selector.py", "import desrun\nclass Own(desrun.KNORA): pass")
    assert desrun("method=own", "dataset=wine", "protocol=holdout", "pool=bagging").status == 0
    assert find_runs("results")[0].folds()["oracle_accuracy"].item() > 0.9


@pytest.mark.parametrize(
    ("files", "method", "cause"),
    [
        ({"own.yaml": "_target_: selectors.Own", "selectors.py": ""}, "own", "hidden by another"),
        ({"own.yaml": "_target_: own_bug.Own", "own_bug.py": "\n1 / 0"}, "own", "bug.py, line 2"),
        ({"own.yaml": "k: 3"}, "own", "needs a _target_"),
        ({"own.yaml": "k: [3"}, "own", "own.yaml"),
    ],
)
def test_faults_in_a_users_folder_are_named(desrun, files, method, cause):
    for name, text in files.items():
        write(f"conf/method/{name}", text)
    status, _, err = desrun(f"method={method}", "dataset=wine")
    assert (status, len(err.splitlines())) == (2, 1)
    assert cause in err


def test_a_header_of_two_rows_can_be_stated(desrun):
    write("a.csv", "size,mass,class\ncm,kg,kind\n" + "1,2,x\n3,4,y\n" * 5)
    outcome = desrun(*FOREST, "dataset.path=a.csv", "dataset.header=2", "protocol=holdout")
    assert "10 rows, 2 features (2 numeric" in outcome.out


def test_a_selection_models_reasons_can_be_written_to_a_file(desrun):
    write_table("a.csv")
    desrun("train", "method=knora_u", "method.k=3", "dataset.path=a.csv", "-o", "model")
    assert desrun("explain", "model", "a.csv", "-o", "why.csv").status == 0
    neighbours = np.array(pd.read_csv("why.csv")["neighbours"].map(json.loads).tolist())
    assert neighbours.shape == (30, 3)
    assert 1 <= neighbours.min() <= neighbours.max() <= 30
