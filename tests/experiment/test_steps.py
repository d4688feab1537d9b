"""The steps inside a fold, against scikit-learn and against noise."""

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from sklearn.datasets import make_classification
from sklearn.feature_selection import SelectFdr, SelectKBest
from sklearn.linear_model import LogisticRegression, LogisticRegressionCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

import desrun
from desrun import InputError
from desrun.model.decision import best_offsets
from desrun.store import find_runs
from tests.experiment.toys import RawSpy, Spy

X, CODES = make_classification(600, 6, weights=[0.9], class_sep=0.8, random_state=0)
Y = np.array(["well", "sick"])[CODES]
RARE = pd.DataFrame(X, columns=list("abcdef")), Y
LOGISTIC = LogisticRegression()


@pytest.fixture
def evaluate(tmp_path, monkeypatch):
    monkeypatch.setattr(Spy, "fits", [])

    def run(method=LOGISTIC, dataset=RARE, **settings):
        options = {"protocol": "3fold", "results_dir": tmp_path, "n_jobs": 1, "verbose": False}
        return desrun.evaluate(method, dataset, **options | settings)

    return run


def stored(folds):
    (run,) = find_runs(folds["run"][0])
    return run


def test_stored_probabilities_and_measures_are_those_of_a_plain_script(evaluate):
    folds = evaluate(scaling="standard")
    predictions, probabilities = stored(folds).predictions(), stored(folds).probabilities()
    for fold, rows in predictions.groupby("fold")["row"]:
        train = np.setdiff1d(np.arange(600), rows)
        scaler = StandardScaler().fit(X[train])
        model = LogisticRegression().fit(scaler.transform(X[train]), Y[train])
        sick = model.predict_proba(scaler.transform(X[rows]))[:, 0]
        assert probabilities["sick"][rows.index].to_numpy() == pytest.approx(sick, abs=1e-6)
        expected = metrics.average_precision_score(Y[rows] == "sick", sick)
        assert folds["average_precision"][fold] == pytest.approx(expected)
    assert folds["recall"].tolist() == folds["recall_sick"].tolist()
    assert evaluate(positive="well")["f1"].tolist() == evaluate()["f1_well"].tolist()


def test_a_tuned_threshold_and_resampling_find_the_rare_class(evaluate):
    plain = evaluate()["g_mean"].mean()
    tuned = evaluate(decision="tuned", scoring="g_mean")
    assert tuned["g_mean"].mean() > plain + 0.2
    said_sick = stored(tuned).predictions()["predicted"] == "sick"
    limits = tuned["decision_threshold"][stored(tuned).predictions()["fold"]].to_numpy()
    assert (said_sick == (stored(tuned).probabilities()["sick"] > limits)).all()
    for resample in ("smote", "random_over", "random_under"):
        assert evaluate(resample=resample)["g_mean"].mean() > plain + 0.2


@pytest.mark.parametrize("seed", range(5))
def test_the_offset_of_two_classes_is_the_best_of_all_thresholds(seed):
    random = np.random.default_rng(seed)
    chance = random.random(50).round(2)
    truth = random.random(50) < chance / 2

    def f1(said):
        return 2 * (said * truth).sum() / (said.sum() + truth.sum())

    shares = np.column_stack([1 - chance, chance])
    said = (shares + best_offsets(shares, f1)).argmax(axis=1)
    assert f1(said) == max(f1(chance > limit) for limit in chance)


@pytest.mark.parametrize("costs", [{"sick": 9}, {"sick": {"well": 9}}, [[0, 9], [1, 0]]])
def test_costs_give_the_answer_of_least_expected_cost(evaluate, costs):
    folds = evaluate(costs=costs)
    predictions = stored(folds).predictions()
    assert (
        (predictions["predicted"] == "sick") == (stored(folds).probabilities()["sick"] > 0.1)
    ).all()
    paid = (predictions["true"] != predictions["predicted"]) * np.where(
        predictions["true"] == "sick", 9, 1
    )
    assert folds["cost"].tolist() == pytest.approx(
        paid.groupby(predictions["fold"]).mean().tolist()
    )


@pytest.mark.parametrize("calibration", ["sigmoid", "isotonic"])
def test_calibration_turns_votes_and_margins_into_probabilities(evaluate, calibration):
    assert evaluate("descola", "wdbc")["log_loss"].mean() > 0.5
    assert evaluate("descola", "wdbc", calibration=calibration)["log_loss"].mean() < 0.25
    assert evaluate(LinearSVC(), "wine", calibration=calibration)["log_loss"].mean() < 0.3


def test_a_searched_method_without_probabilities_is_calibrated_on_its_margins(evaluate):
    folds = evaluate(LinearSVC(), search={"C": [1]}, features="k_best", calibration="sigmoid")
    assert folds["roc_auc"].mean() == pytest.approx(evaluate()["roc_auc"].mean(), abs=0.02)


def test_a_search_follows_the_measure_and_stores_its_choice(evaluate):
    search = {"class_weight": [None, "balanced"]}
    assert evaluate(search=search, scoring="log_loss")["class_weight"].isna().all()
    assert set(evaluate(search=search, scoring="recall")["class_weight"]) == {"balanced"}
    drawn = evaluate(search={"C": {"low": 0.01, "high": 10, "log": True}}, search_trials=3)
    assert drawn["C"].between(0.01, 10).all()


def test_a_search_reaches_pools_selectors_and_steps(evaluate):
    search = {"method.k": [3, 5], "pool.n_members": [2, 3], "metric": ["cosine"], "features.k": [2]}
    folds = evaluate("knora_u", search=search, features="k_best", protocol="holdout")
    assert folds[["k", "pool.n_members"]].isin([2, 3, 5]).all(axis=None)
    assert (folds["metric"].item(), folds["n_features_kept"].item()) == ("cosine", 2)


def test_a_fixed_parameter_leaves_a_baselines_search(evaluate):
    assert evaluate("logistic")["C"].notna().all()
    assert "search" not in evaluate("logistic", method__C=5)
    assert "search" not in evaluate("logistic", search=None)


def test_a_users_scorer_tunes_and_is_stored(evaluate, tmp_path):
    def found(true, predicted):
        return float(((true == "sick") & (predicted == "sick")).sum())

    folds = evaluate("knn", scoring=found)
    assert folds["found"].tolist() == pytest.approx(
        (folds["recall"] * (Y == "sick").sum() / 3).tolist(), rel=0.1
    )
    assert folds["k"].max() < evaluate("knn")["k"].max()
    desrun.train("knn", RARE, scoring=found, verbose=False).save(tmp_path / "model")
    assert len(desrun.load_model(tmp_path / "model").predict(RARE[0])) == 600


NOISY_STEPS = [
    {"features": SelectKBest(k=5)},
    {"features": SelectFdr(alpha=1e-6)},
    {"resample": "smote"},
    {"resample": "random_over", "search": {"n_neighbors": [1, 5]}},
    {"decision": "tuned", "scoring": "balanced_accuracy", "calibration": "isotonic"},
    {"label_noise": 0.2, "train_fraction": 0.5, "scaling": "standard"},
]


@pytest.mark.parametrize("steps", NOISY_STEPS, ids=lambda steps: "-".join(steps))
def test_on_noise_every_step_scores_at_chance(evaluate, steps):
    random = np.random.default_rng(0)
    groups = np.arange(600) // 2
    rows = random.normal(size=(300, 200))[groups] + random.normal(0, 0.01, (600, 200))
    noise = rows, (random.random(300) < 0.3)[groups], groups
    folds = evaluate(KNeighborsClassifier(3), noise, **steps)
    assert folds["balanced_accuracy"].mean() == pytest.approx(0.5, abs=0.08)


def test_smaller_training_sets_are_stratified_parts_of_larger_ones(evaluate):
    for fraction in (0.25, 0.5):
        evaluate(RawSpy(), train_fraction=fraction, protocol="holdout")
    quarter, half = (fit["X"].index for fit in Spy.fits)
    assert (len(quarter), len(half)) == pytest.approx((105, 210), abs=1)
    assert set(quarter) < set(half)
    assert (Y[quarter] == "sick").mean() == pytest.approx((Y == "sick").mean(), abs=0.01)


def test_label_noise_changes_that_share_of_training_labels_and_no_test_label(evaluate):
    folds = evaluate(RawSpy(), label_noise=0.2, protocol="holdout")
    (fit,) = Spy.fits
    assert (fit["y"] != Y[fit["X"].index]).mean() == pytest.approx(0.2)
    predictions = stored(folds).predictions()
    assert (predictions["true"] == Y[predictions["row"]]).all()


def test_a_rule_learner_gets_real_rows_as_they_were_and_made_up_ones_in_their_units(evaluate):
    table = RARE[0].assign(ward=np.array(list("xyz"))[np.arange(600) % 3], a=1000 + X[:, 0])
    table.loc[::10, "b"] = np.nan
    evaluate(RawSpy(), (table, Y), protocol="holdout")
    evaluate(RawSpy(), (table, Y), protocol="holdout", resample="smote")
    plain, resampled = Spy.fits
    assert (resampled["y"] == "sick").mean() == 0.5
    pd.testing.assert_frame_equal(resampled["X"][:420], plain["X"].reset_index(drop=True))
    assert resampled["X"]["a"].between(990, 1010).all()
    assert set(resampled["X"]["ward"]) == set("xyz")


def test_weights_count_in_training_and_in_scores(evaluate):
    table = RARE[0].assign(w=np.where(Y == "sick", 9.0, 1.0))
    folds = evaluate(dataset=(table, Y), dataset__weights="w")
    assert folds["recall"].mean() > evaluate()["recall"].mean() + 0.2
    first = stored(folds).predictions().query("fold == 0")
    weighted = metrics.accuracy_score(
        first["true"], first["predicted"], sample_weight=first["weight"]
    )
    assert folds["accuracy"][0] == pytest.approx(weighted)
    with pytest.raises(InputError, match="takes no row weights"):
        evaluate(KNeighborsClassifier(), (table, Y), dataset__weights="w")


def test_time_ordered_folds_never_train_on_the_future(evaluate):
    days = np.random.default_rng(0).integers(0, 40, 600)
    folds = evaluate(RawSpy(), (RARE[0].assign(day=days), Y), dataset__time="day", protocol="time")
    tested = stored(folds).predictions().groupby("fold")["row"]
    for fit, (_, rows) in zip(Spy.fits, tested, strict=True):
        assert set(fit["X"].index) == set(np.flatnonzero(days < days[rows].min()))
        assert len(rows) == pytest.approx(100, abs=20)


@pytest.mark.parametrize("method", ["knora_u", "autofis", "logistic"])
def test_all_the_steps_are_saved_with_a_model(method, tmp_path):
    steps = {"calibration": "isotonic", "decision": "tuned", "scoring": "f1", "resample": "smote"}
    model = desrun.train(method, RARE, features=SelectKBest(k=3), verbose=False, n_jobs=1, **steps)
    model.save(tmp_path / "model")
    loaded = desrun.load_model(tmp_path / "model")
    pd.testing.assert_frame_equal(loaded.predictions(RARE[0]), model.predictions(RARE[0]))
    assert (loaded.predict(RARE[0]) == loaded.predictions(RARE[0])["prediction"]).all()
    if method != "logistic":
        assert len(loaded.explain(RARE[0][:3]))


@pytest.mark.parametrize(
    ("method", "settings", "advice"),
    [
        (LOGISTIC, {"decision": "tuned", "scoring": "roc_auc"}, "no threshold changes"),
        (LinearSVC(), {"costs": {"sick": 2}}, "add calibration=sigmoid"),
        (LOGISTIC, {"costs": {"ill": 2}}, "class 'ill'"),
        (LOGISTIC, {"costs": [1, 2]}, "2 lists of 2"),
        (LOGISTIC, {"positive": "ill"}, "class 'ill'"),
        (LOGISTIC, {"search": {"c": [1]}}, r"search\.method\.C"),
        (LOGISTIC, {"search": {"C": 1}}, "must be a list"),
        (LOGISTIC, {"search": {"C": {"low": 1, "high": 2}}}, "search_trials"),
        (LOGISTIC, {"search": {"C": [1]}, "method__C": 2}, "both set and searched"),
        ("knn", {"search": {"k": [0]}}, "nearest valid value"),
        (LogisticRegressionCV(), {"resample": "smote"}, "made-up rows"),
        (LOGISTIC, {"features": StandardScaler()}, "no get_support"),
        (LOGISTIC, {"train_fraction": 0}, "above 0"),
    ],
)
def test_what_cannot_be_honoured_is_refused(evaluate, method, settings, advice):
    with pytest.raises(InputError, match=advice):
        evaluate(method, **settings)
