"""Ranking on any measure, computed from stored predictions."""

import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

from desrun.core.errors import InputError
from desrun.report import make_report
from tests.report.stored import noisy_answers, store

RELEASED = Path(__file__).parents[1] / "store" / "format_1"
NOISE = {"sharp": 0.6, "blunt": 2.0}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Only `blunt` was run with costs. The stored accuracy is wrong way round, on purpose."""
    folder = tmp_path_factory.mktemp("results")
    for dataset in ("d0", "d1"):
        for method, noise in NOISE.items():
            true, predicted, probabilities = noisy_answers(noise)
            store(
                folder,
                dataset,
                method,
                [noise / 2] * 2,
                {"costs": {"ill": 5}} if method == "blunt" else {},
                labels=(true, predicted),
                probabilities=probabilities,
                columns={"depth": noise},
            )
    return folder


def half_of_mcc(true, predicted):
    return metrics.matthews_corrcoef(true, predicted) / 2


@pytest.mark.parametrize(
    ("measure", "expected"),
    [
        ("roc_auc", lambda y, _, p: metrics.roc_auc_score(y == "ill", p[:, 0])),
        ("log_loss", lambda y, _, p: metrics.log_loss(y, p)),
        ("recall", lambda y, said, _: 100 * metrics.recall_score(y, said, pos_label="ill")),
        ("f1_well", lambda y, said, _: 100 * metrics.f1_score(y, said, pos_label="well")),
        ("cost", lambda y, said, _: np.mean((y != said) * np.where(y == "ill", 5, 1))),
        (half_of_mcc, lambda y, said, _: half_of_mcc(y, said)),
        ("sklearn.metrics.zero_one_loss:min", lambda y, said, _: np.mean(y != said)),
    ],
)
def test_the_better_method_wins_with_scikit_learns_figure(folder, measure, expected):
    report = make_report(folder, measure=measure)
    figures = [expected(*noisy_answers(noise)) for noise in NOISE.values()]
    assert report.scores.loc["d0"].tolist() == pytest.approx(figures, abs=1e-3)
    assert report.summary["rank"].tolist() == [1, 2]
    assert report.summary["win/tie/loss"].tolist() == ["control", "0/0/2"]
    assert report.tables["bayesian"]["worse"].item() > 0.9
    row = next(line for line in report.markdown().splitlines() if line.startswith("| d0"))
    assert row.split(" | ")[1].startswith("**")


def test_a_stored_column_is_ranked_either_way(folder):
    assert make_report(folder, measure="depth").scores.loc["d0"].tolist() == [2, 0.6]
    report = make_report(folder, measure="depth:min")
    assert report.scores.loc["d0"].tolist() == [0.6, 2]
    assert "lower is better" in str(report)


def test_each_of_several_measures_has_its_own_ranks(folder):
    report = make_report(folder, measure="accuracy,brier")
    assert report.tables["summary"]["rank"].idxmin().startswith("blunt")
    assert report.tables["summary-brier"]["rank"].idxmin() == "sharp"
    assert r"\label{tab:control-brier}" in report.latex()
    stacked = pd.read_csv(io.StringIO(report.csv()), index_col=["measure", "dataset"])
    assert stacked.loc[("accuracy", "d0"), "sharp"] == 30
    assert stacked.loc[("brier", "mean rank"), "sharp"] == 1


def test_unlike_costs_are_refused_with_advice_that_works(tmp_path):
    for costs in ({"costs": {"a": 2, "b": 3}}, {"costs": {"a": 9, "b": 3}}, {}):
        store(tmp_path, "wine", "m", [0.5], costs)
    with pytest.raises(InputError, match="different costs") as refusal:
        make_report(tmp_path, measure="cost")
    advice = str(refusal.value).split("'")[1]
    assert make_report(tmp_path, measure="cost", where=advice).scores.count().sum() == 2


def test_runs_without_a_score_are_named_and_the_rest_ranked(tmp_path):
    true, predicted, probabilities = noisy_answers(1)
    store(tmp_path, "wine", "soft", [0.5], labels=(true, predicted), probabilities=probabilities)
    store(tmp_path, "wine", "hard", [0.5], labels=(true, predicted))
    report = make_report(tmp_path, measure="roc_auc")
    assert report.scores.count().to_dict() == {"hard": 0, "soft": 1}
    assert "No ROC AUC, as the method gives no probabilities: hard on wine." in report.notes


def test_folds_without_a_value_are_left_out_of_means_and_tests(tmp_path):
    store(tmp_path, "wine", "a", [0.9, np.nan, 0.7, 0.8])
    store(tmp_path, "wine", "b", [0.5, 0.1, 0.6, 0.6])
    report = make_report(tmp_path)
    assert report.scores.loc["wine"].tolist() == pytest.approx([80, 45])
    assert report.tables["per-dataset"]["difference"].item() == pytest.approx(-70 / 3)
    assert "Folds in which accuracy is undefined are left out of: a on wine." in report.notes


def test_released_results_rank_on_new_measures_of_labels_and_say_what_they_lack():
    [stored] = RELEASED.glob("knora_u*/predictions.csv")
    folds = pd.read_csv(stored).groupby("fold")
    expected = np.mean([metrics.cohen_kappa_score(f["true"], f["predicted"]) for _, f in folds])
    report = make_report(RELEASED, measure="kappa")
    assert report.scores.loc["patients", "knora_u"] == pytest.approx(expected)
    assert "stored no probabilities" in report.notes[-1]
    with pytest.raises(InputError, match=r"hold no roc_auc: desrun 0\.1 stored no probabilities"):
        make_report(RELEASED, measure="roc_auc")
