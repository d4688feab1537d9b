import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier, VotingClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import FixedThresholdClassifier, GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from desrun import KNN, KNORA, OLA, Chi, DynamicEnsemble, load_model, save_model
from desrun.core.errors import InputError
from desrun.data import Encoder
from desrun.model.model import Model
from tests.model.patients import patients

FOLDER = Path(__file__).parent / "format_1"
X, y = patients().drop(columns="outcome"), patients().outcome
NUMBERS = X[["pulse", "dose"]].fillna(0)


def reloaded(estimator, tmp_path):
    assert save_model(estimator, tmp_path / "model") == []
    return load_model(tmp_path / "model")


@pytest.mark.parametrize("name", ["flags_rules", "flags_knn"])
@pytest.mark.parametrize("form", [bool, int, float, "Int64", "string", "category"])
def test_a_flag_means_the_same_in_every_form(name, form):
    model = load_model(FOLDER / f"{name}.desrun")
    rows = pd.read_csv(FOLDER / "flags.csv")
    expected = model.predict_proba(FOLDER / "flags.csv")
    assert not np.array_equal(model.predict_proba(rows.assign(covered=~rows.covered)), expected)
    given = rows.assign(covered=rows.covered.astype(int).astype(form))
    assert_array_equal(model.predict_proba(given), expected)


@pytest.mark.parametrize("name", ["compactfis", "knn"])
def test_gaps_and_unseen_categories_in_a_frame_count_as_in_a_file(name, tmp_path):
    model = load_model(FOLDER / f"{name}.desrun")
    for wards in ([None, "north", "east"], [None] * 3):
        (rows := X[:3].assign(ward=wards)).to_csv(tmp_path / "rows.csv", index=False)
        with warnings.catch_warnings(action="ignore"):
            assert_array_equal(
                model.predict_proba(rows), model.predict_proba(tmp_path / "rows.csv")
            )


BARE = {
    "rules": (Chi(), X),
    "encoded": (make_pipeline(Encoder(), DynamicEnsemble(KNORA(k=3), random_state=0)), X),
    "array": (KNN(k=3), NUMBERS.to_numpy()),
    "rules on an array": (Chi(), NUMBERS.to_numpy()),
    "forest with gaps": (RandomForestClassifier(3, random_state=0), X[["pulse", "dose"]]),
    "voting": (VotingClassifier([("rules", Chi()), ("knn", KNN(k=3))], voting="soft"), NUMBERS),
    "search": (
        GridSearchCV(DynamicEnsemble(random_state=0), {"selector": [OLA(k=3), KNORA(k=3)]}, cv=2),
        NUMBERS,
    ),
}


@pytest.mark.filterwarnings("error:X .* feature names")
@pytest.mark.parametrize("name", BARE)
def test_an_estimator_fitted_by_hand_is_saved_whole(name, tmp_path):
    template, rows = BARE[name]
    estimator = clone(template).fit(rows, y)
    model = reloaded(estimator, tmp_path)
    pd.DataFrame(rows).to_csv(tmp_path / "rows.csv", index=False, header=not name.endswith("array"))
    for given in (rows, tmp_path / "rows.csv"):
        assert_array_equal(model.predict_proba(given), estimator.predict_proba(rows))
    assert repr(clone(model.estimator)) == repr(clone(estimator))


def test_text_reaches_another_librarys_encoder_as_it_is(tmp_path):
    encoder = make_column_transformer((OneHotEncoder(), ["ward"]))
    pipeline = make_pipeline(encoder, LogisticRegression()).fit(X, y)
    assert_array_equal(reloaded(pipeline, tmp_path).predict(X.iloc[:, ::-1]), pipeline.predict(X))


def test_a_frozen_forest_serves_as_a_pool_after_loading(tmp_path):
    forest = RandomForestClassifier(3, random_state=0).fit(NUMBERS, y)
    ensemble = DynamicEnsemble(KNORA(k=3), FrozenEstimator(forest)).fit(NUMBERS, y)
    model = reloaded(ensemble, tmp_path)
    assert_array_equal(model.predict_proba(NUMBERS), ensemble.predict_proba(NUMBERS))


@pytest.mark.parametrize(("thing", "reason"), [(Chi(), "not fitted"), ("a.desrun", "not of a str")])
def test_only_a_fitted_classifier_is_saved(thing, reason, tmp_path):
    with pytest.raises(InputError, match=reason):
        save_model(thing, tmp_path / "model")


def test_reasons_come_from_inside_wrappers_but_the_prediction_from_outside():
    pipeline = make_pipeline(Encoder(), KNN(k=5))
    cautious = FixedThresholdClassifier(pipeline, threshold=0.1).fit(X, y == "home")
    reasons = Model.of(cautious).explain(X)
    inner = cautious.estimator_[-1].explain(cautious.estimator_[0].transform(X))
    assert reasons.neighbours.tolist() == inner.neighbours.tolist()
    assert reasons.prediction.tolist() == cautious.predict(X).tolist() != inner.prediction.tolist()


def test_one_of_several_calibrated_copies_is_not_passed_off_as_the_reason():
    model = Model.of(CalibratedClassifierCV(KNN(k=3), cv=2).fit(NUMBERS, y))
    with pytest.raises(InputError, match="gives no reasons"):
        model.explain(NUMBERS)


def test_the_made_up_names_of_an_arrays_columns_are_matched_in_a_frame_too():
    model = Model.of(LogisticRegression().fit(NUMBERS.to_numpy(), y))
    swapped = NUMBERS.set_axis(["x1", "x2"], axis=1)[["x2", "x1"]]
    assert_array_equal(model.predict(swapped), model.predict(NUMBERS.to_numpy()))
