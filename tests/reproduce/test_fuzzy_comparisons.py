"""Samudio Legarda's Tables 22 to 32: the quoted systems beside their reruns."""

import pandas as pd
import pytest
from scipy import stats

from desrun import load_results
from desrun.config.compose import Composer
from desrun.reproduce.plans import plan_tables
from desrun.reproduce.published import printed
from desrun.store import find_runs
from tests.reproduce.pages import page, row, table

TINY = ("seed=0", "n_jobs=1", "protocol.folds=2", "protocol.repeats=1")


@pytest.mark.parametrize("number", range(22, 33))
def test_every_printed_system_is_rerun_with_the_same_seeds_and_protocol(number):
    (plan,), _ = plan_tables([f"table-{number}"], [], Composer())
    points = pd.DataFrame(plan.points(frozenset()))
    listed = printed("samudio2016_comparison", table=plan.spec.get("source", number))
    expected = set(listed["method"].replace({"ishibuchi_mcs": "frbmcs"}))
    assert set(points["method"]) == expected | ({"furia", "compactfis"} if number == 22 else set())
    assert set(points["dataset"]) == set(listed["dataset"])
    assert set(points.value_counts(["dataset", "seed", "protocol"])) == {points["method"].nunique()}


def test_the_rerun_is_on_equal_folds_and_is_ranked_beside_the_published_figures(desrun):
    assert desrun("table", "30", "31", "32", "dataset=heart,glass", *TINY).status == 0
    runs = {(run.settings["dataset"], run.settings["method"]): run for run in find_runs("results")}
    folds = [run.predictions()[["fold", "row"]] for key, run in runs.items() if key[0] == "heart"]
    assert len(folds) == 3
    assert all(each.equals(folds[0]) for each in folds)

    scores = load_results("results").pivot_table("accuracy", "dataset", "method").round(10)
    ranks = stats.rankdata(-scores, axis=1).mean(axis=0)
    for method, rank in zip(scores, ranks, strict=True):
        assert row("table-30", "glass", "rerun")[method] == f"{100 * scores[method]['glass']:.2f}"
        assert row("table-31", method)["rerun, 2 datasets"] == f"{rank:.4f}"
    assert row("table-30", "glass", "published")["frbmcs"] == "60.40"
    z = [float(each["z"]) for each in table("table-32") if each["figures"] == "rerun, 2 datasets"]
    assert sorted(z) == pytest.approx(sorted(ranks - ranks.min())[1:])  # The standard error is 1.

    shown = row("table-30", "heart", "rerun, a member", position=1)
    assert shown["frbmcs"] == f"{runs['heart', 'frbmcs'].folds()['n_rules'].mean() / 50:.1f}"
    kept = [runs["heart", "frbmcs_ga"].rules(fold)["member"].value_counts() for fold in (0, 1)]
    assert shown["frbmcs_ga"] == f"{(kept[0].mean() + kept[1].mean()) / 2:.1f}"
    assert shown["randomfis"] == row("table-30", "heart", "rerun", position=1)["randomfis"]


def test_table_27_has_a_forest_of_ten_trees_and_reruns_ishibuchis_ensemble_as_frbmcs(desrun):
    assert desrun("table", "27", "dataset=heart", "method=random_forest,frbmcs", *TINY).status == 0
    runs = {run.settings["method"]: run for run in find_runs("results")}
    assert runs["random_forest"].settings["method.n_estimators"] == 10
    assert runs["frbmcs"].settings["method.categorical"] == [1, 2, 5, 6, 8]
    shown = row("table-27", "heart", "rerun")
    for system, method in (("random_forest", "random_forest"), ("ishibuchi_mcs", "frbmcs")):
        assert shown[system] == f"{100 * runs[method].folds()['accuracy'].mean():.2f}"
    assert shown["furia_mcs"] == "–"
    assert "extra" not in page("table-27")


def test_extra_methods_get_a_column_and_an_incomplete_rerun_gets_no_test(desrun):
    some = ("dataset=sonar,german,ring", "method=sgerd,furia")
    assert desrun("table", "22", "25", *some, *TINY).status == 0
    assert float(row("table-22", "sonar", "rerun")["extra furia"]) > 50
    assert row("table-22", "sonar", "published")["extra furia"] == "–"
    assert row("table-22", "ring", "rerun")["sgerd"] == "absent"
    assert list(table("table-25")[0]) == ["system", "as printed", "published, 11 datasets"]
    assert "furia" not in page("table-25").partition("**Mean ranks**")[2]

    assert row("table-22", "sonar", "published", position=1)["farc_hd"] == "24.0"
    assert row("table-22", "sonar", "put back", position=1)["farc_hd"] == "18.0"
    mean = row("table-22", "mean of 2", "published", position=1)["randomfis"]
    assert float(mean) == pytest.approx((54.2 + 18.5) / 2, abs=0.06)
