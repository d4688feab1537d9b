"""`desrun report`, on stored runs whose figures are known."""

import re
import shutil
import subprocess
import sys
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from desrun.cli.report import main
from desrun.core.errors import InputError
from desrun.report.draw.ranks import cliques
from tests.report.stored import Page, store

OLD = {"desrun_code": "old", "code_version": "old", "started": "2019-01-01T00:00:00+00:00"}


@pytest.fixture
def report(tmp_path, capsys):
    """Reports on `tmp_path`, and returns what was printed, on one line."""

    def run(*options):
        main([str(tmp_path), *options])
        return " ".join(capsys.readouterr().out.split())

    return run


def written(folder, name):
    return pd.read_csv(folder / "report" / f"{name}.csv", index_col=0)


def page(folder):
    return (folder / "report" / "report.html").read_text(encoding="utf-8")


def store_sweep(folder, n_datasets=3, **settings):
    """`good` beats `fair`, which beats `poor`, on every dataset."""
    for d in range(n_datasets):
        for method, level in (("poor", 0.5), ("good", 0.9), ("fair", 0.7)):
            accuracies = [level * (1 - d / 100) + noise for noise in (-0.01, 0, 0.01)]
            store(folder, f"d{d}", method, accuracies, settings)


def test_one_run_is_reported_and_the_lack_of_tests_explained(tmp_path, report):
    store(tmp_path, "wine", "ola", [0.9, 0.8, 1.0])
    printed = report()
    assert "wine 90.00 ± 10.00 -" in printed
    assert "need two or more methods" in printed
    assert "Confusion matrix, ola" in page(tmp_path)


def test_scores_ranks_and_tests_of_a_sweep(tmp_path, report):
    store_sweep(tmp_path, 6)
    assert "d0 90.00 ± 1.00* 70.00 ± 1.00 50.00 ± 1.00" in report()
    summary = written(tmp_path, "summary")
    assert summary["rank"].to_dict() == {"good": 1, "fair": 2, "poor": 3}
    assert summary.loc["fair", ["win/tie/loss", "fit (s)"]].tolist() == ["0/0/6", 0.25]
    assert summary.loc["good", "accuracy"] == pytest.approx(90 * 0.975)
    assert written(tmp_path, "friedman")["p"].iloc[0] == pytest.approx(stats.chi2.sf(12, 2))
    assert written(tmp_path, "control").loc["poor", "Wilcoxon p"] == 2 / 2**6
    assert written(tmp_path, "pairs")["Nemenyi"].to_dict() == {"good": "poor"}
    diagram = ElementTree.parse(tmp_path / "report" / "critical-difference.svg")
    assert {"good", "1.00", "critical difference 1.35"} <= set(diagram.getroot().itertext())


@pytest.mark.parametrize(
    ("protocol", "n_folds", "test"),
    [("10fold", 10, "corrected t"), ("5x2", 10, "5x2 F"), ("holdout", 1, "proportions z")],
)
def test_one_dataset_gets_the_test_that_suits_its_protocol(
    tmp_path, report, protocol, n_folds, test
):
    a, b = np.random.default_rng(0).uniform(0.6, 0.8, (2, n_folds))
    store(tmp_path, "wine", "a", a.tolist(), {"protocol": protocol})
    store(tmp_path, "wine", "b", b.tolist(), {"protocol": protocol})
    report("--control", "b")
    row = written(tmp_path, "per-dataset").loc["wine"]
    assert (row["method"], row["test"]) == ("a", test)
    assert row["difference"] == pytest.approx(100 * (a - b).mean())
    if protocol == "10fold":
        assert row["statistic"] == pytest.approx(stats.ttest_rel(a, b).statistic / np.sqrt(6))
    assert "need two or more datasets" in page(tmp_path)


def test_methods_on_other_folds_are_never_paired(tmp_path, report):
    store_sweep(tmp_path)
    store_sweep(tmp_path, seed=1)
    store(tmp_path, "d0", "lone", [0.99] * 3, {"seed": 2})
    printed = report()
    assert "2 groups" in printed
    assert "on the same folds: lone (seed=2)" in printed
    assert list(written(tmp_path, "control-2").index) == ["fair (seed=1)", "poor (seed=1)"]


def test_missing_cells_are_left_out_of_ranks_and_means_with_a_note(tmp_path, report):
    store_sweep(tmp_path, 4)
    store(tmp_path, "extra", "poor", [1.0] * 3)
    store(tmp_path, "d0", "rare", [1.0] * 3)
    printed = report()
    assert "Some methods lack extra" in printed
    assert "lack too many datasets: rare" in printed
    summary = written(tmp_path, "summary")
    assert summary.loc["poor", "accuracy"] == pytest.approx(50 * 0.985)
    assert summary.loc["rare", ["rank", "accuracy"]].isna().all()


@pytest.mark.parametrize(
    ("options", "cell", "note"),
    [
        ({"n_folds": 10}, "99.00 ± 0.00‡", "x on d0 has 3 of 10 folds"),
        ({"settings": {"method.bound": True}}, "99.00 ± 0.00 ", "never ranked: x"),
    ],
)
def test_incomplete_runs_and_bounds_are_shown_but_never_win(tmp_path, report, options, cell, note):
    store_sweep(tmp_path, 1)
    store(tmp_path, "d0", "x", [0.99] * 3, **options)
    printed = report()
    assert all(part in printed for part in (cell, note, "90.00 ± 1.00*"))
    assert written(tmp_path, "summary")["rank"].dropna().index.tolist() == ["good", "fair", "poor"]


def test_only_an_incomplete_run_can_be_reported(tmp_path, report):
    store(tmp_path, "wine", "ola", [0.5], n_folds=3)
    assert "50.00‡" in report()


def test_other_code_is_replaced_by_a_rerun_or_else_marked(tmp_path, report):
    store(tmp_path, "wine", "rerun", [0.1] * 3, provenance=OLD)
    store(tmp_path, "wine", "rerun", [0.9] * 3)
    store(tmp_path, "wine", "stale", [0.8] * 3, provenance=OLD)
    printed = report()
    assert "wine 90.00 ± 0.00* 80.00 ± 0.00†" in printed
    assert "rerun on wine (code=old)" in printed
    assert "newest run: stale on wine" in printed


def test_a_users_own_class_is_marked_only_when_it_changed(tmp_path, report):
    store(tmp_path, "wine", "ola", [0.9])
    store(tmp_path, "wine", "mine", [0.8], provenance={"code_version": "edited"})
    assert "†" not in report()
    store(tmp_path, "pima", "mine", [0.7], provenance=OLD | {"desrun_code": "new"})
    assert "newest run: mine on pima." in report()


def test_changed_data_gets_its_own_row(tmp_path, report):
    store(tmp_path, "mine", "a", [0.1] * 3, provenance={"data_checksum": "1111111"})
    store(tmp_path, "mine", "b", [0.9] * 3, provenance={"data_checksum": "2222222"})
    assert "mine [111111] 10.00 ± 0.00 – mine [222222] – 90.00 ± 0.00 " in report()
    assert "111111" not in report("--where", "data=222222")


def test_best_on_test_is_one_setting_for_all_folds_and_is_not_ranked(tmp_path, report):
    grids = [
        pd.DataFrame({"k": [1, 2], "tuning_accuracy": [1, 0], "accuracy": [0.9, 0.8]}),
        pd.DataFrame({"k": [1, 2, 3], "tuning_accuracy": [0, 1, 0], "accuracy": [0.5, 0.8, 1]}),
    ]
    store(tmp_path, "wine", "tuned", [0.9, 0.5], grids=grids)
    store(tmp_path, "wine", "plain", [0.75, 0.75])
    assert "wine tuned 70.00 80.00 +10.00 k=2" in report()
    assert written(tmp_path, "summary").loc["tuned", "rank"] == 2
    assert "against k" in page(tmp_path)


def test_a_sweep_of_fixed_k_makes_one_curve(tmp_path, report):
    for k, accuracy in ((10, 0.7), (1, 0.8), (3, 0.9)):
        store(tmp_path, "wine", "ola", [accuracy], {"method.k": k})
    report()
    [points] = re.findall(r'points="([^"]*)"[^>]*><title>ola \(k=fixed\)', page(tmp_path))
    x, y = np.array([point.split(",") for point in points.split()], dtype=float).T
    assert x[0] < x[1] < x[2]
    assert y[1] < y[0] < y[2]


def test_rules_and_one_row_for_a_shared_pool(tmp_path, report):
    pool = {"majority_accuracy": 0.8, "oracle_accuracy": 1, "disagreement": 0.2, "double_fault": 0}
    for method in ("ola", "lca"):
        store(tmp_path, "wine", method, [0.9] * 3, {"pool": "bagging"}, columns=pool)
    store(tmp_path, "wine", "fuzzy", [0.9] * 3, columns={"n_rules": 12})
    report()
    assert written(tmp_path, "pools").to_numpy().tolist() == [["bagging", 80, 100, 20, 0]]
    assert written(tmp_path, "rules").to_dict("list") == {"fuzzy": [12], "fuzzy sd": [0]}
    assert "against rules" in page(tmp_path)


def test_another_measure_changes_the_ranks(tmp_path, report):
    store(tmp_path, "wine", "a", [0.9] * 3, columns={"macro_f1": 0.4})
    store(tmp_path, "wine", "b", [0.8] * 3, columns={"macro_f1": 0.6})
    assert "| wine | **60.00 ± 0.00** | 40.00" in report("--measure=macro_f1", "--format=markdown")
    assert not (tmp_path / "report").exists()


def test_the_page_is_self_contained_and_names_stay_text(tmp_path, report):
    name = '"><script>x</script><img src=x onerror=y>'
    grids = [pd.DataFrame({"k": [1, 2], "accuracy": [0.5, 0.6]})] * 2
    for dataset in (name, "wine"):
        for method in (name, "ola"):
            labels = ([name, "b"], ["b", "b"])
            store(tmp_path, dataset, method, [0.5, 0.6], {"x": name}, grids=grids, labels=labels)
    report()
    parsed = Page(page(tmp_path))
    assert not parsed.tags & {"script", "img", "link", "iframe"}
    assert not parsed.attributes & {"src", "onerror"}
    assert name in parsed.texts
    assert (
        name in ElementTree.parse(tmp_path / "report/critical-difference.svg").getroot().itertext()
    )


def test_a_confusion_matrix_counts_all_folds_with_true_classes_as_rows(tmp_path, report):
    store(tmp_path, "wine", "ola", [0.5] * 3, labels=([1] * 7 + [2], [2] * 7 + [2]))
    report()
    matrix = re.findall(r"<svg.*?</svg>", page(tmp_path))[-1]
    places = {
        node.text: (float(node.get("x")), float(node.get("y")))
        for node in ElementTree.fromstring(matrix)
        if node.text
    }
    assert places["21"][0] == places["3"][0]
    assert places["21"][1] < places["3"][1]


def test_two_hundred_classes_make_a_small_page_that_lists_the_worst_errors(tmp_path, report):
    true = [*range(200), 7, 7]
    store(tmp_path, "birds", "ola", [0.9] * 3, labels=(true, [*range(200), 9, 9]))
    report()
    assert "200 classes. Commonest errors: 7 as 9 (6)." in page(tmp_path)
    assert len(page(tmp_path)) < 20_000


def test_many_methods_become_rows_except_in_csv(tmp_path, report):
    for k in range(12):
        store(tmp_path, "wine", "ola", [k / 20], {"method.k": k})
    assert "ola (k=11) 55.00* ola (k=10) 50.00" in report()
    assert written(tmp_path, "scores").shape == (1, 12)


def test_bars_join_the_longest_stretches_within_the_critical_difference():
    assert cliques([1.0, 1.5, 2.0, 2.4, 4.0, 6.0, 6.5], 1.0) == [(0, 2), (1, 3), (5, 6)]


def test_a_new_report_replaces_the_last_and_spares_other_files(tmp_path, report):
    store_sweep(tmp_path)
    report()
    (tmp_path / "report" / "notes.txt").write_text("mine")
    report("--where", "dataset=d0")
    assert not (tmp_path / "report" / "critical-difference.svg").exists()
    assert (tmp_path / "report" / "notes.txt").read_text() == "mine"
    (tmp_path / "report.tex").write_text("my paper")
    with pytest.raises(InputError, match="would be overwritten"):
        report("--out", str(tmp_path))
    assert (tmp_path / "report.tex").read_text() == "my paper"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--control", "god"], "did you mean 'good'"),
        (["--where", "dataset=d00"], "did you mean 'd0'"),
        (["--where", "datset=d0"], "did you mean 'dataset'"),
        (["--where", "d0"], "needs a value"),
        (["--measure", "macro_f1"], "hold no macro_f1"),
    ],
)
def test_mistaken_options_are_explained(tmp_path, report, options, message):
    store_sweep(tmp_path, 1)
    with pytest.raises(InputError, match=message):
        report(*options)


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_the_latex_report_compiles_as_it_is(tmp_path, report):
    store_sweep(tmp_path)
    report()
    command = ["pdflatex", "-interaction=nonstopmode", "-no-shell-escape", "report.tex"]
    done = subprocess.run(command, cwd=tmp_path / "report", capture_output=True, check=False)
    assert done.returncode == 0, done.stdout
    assert b"Overfull" not in done.stdout


def test_a_bound_cannot_be_the_control(tmp_path, report):
    store(tmp_path, "wine", "oracle", [1.0], {"method.bound": True})
    with pytest.raises(InputError, match="upper bound"):
        report("--control", "oracle")


def test_an_empty_folder_is_explained(report):
    with pytest.raises(InputError, match="holds no results"):
        report()


def test_a_report_loads_no_estimator_and_builds_nothing_from_settings(tmp_path):
    store(tmp_path, "wine", "m", [0.9], {"method._target_": "this.s"})
    script = (
        "import sys; from desrun.cli.report import main; main(sys.argv[1:]);"
        "assert not {'this', 'sklearn', 'hydra', 'numba'} & set(sys.modules)"
    )
    done = subprocess.run(
        [sys.executable, "-c", script, tmp_path], capture_output=True, check=False
    )
    assert done.returncode == 0, done.stderr
