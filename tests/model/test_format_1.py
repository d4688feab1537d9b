"""Models saved by the first release answer as they did then.

Today's answers may have more columns and parameters, and may word a condition differently.
"""

from pathlib import Path

import pandas as pd
import pytest
import sklearn
from sklearn.utils.fixes import parse_version

from desrun import load_model, save_model
from desrun.core.errors import InputError
from tests.model.answers import answers, without_wording
from tests.records import assert_holds, recorded_in

FOLDER = Path(__file__).parent / "format_1"
RECORDED = recorded_in(FOLDER)
OWN_CLASSES = ["own_classes.Damped", "own_classes.FirstRows"]
NEED_THEIR_SCIKIT_LEARN = {"adaboost", "gradient_boosting", "pipeline", "search"}
MADE_WITH = parse_version("1.9")

pytestmark = pytest.mark.filterwarnings(
    "ignore::sklearn.exceptions.InconsistentVersionWarning", "ignore:cells are missing"
)


@pytest.fixture(autouse=True)
def own_classes(monkeypatch):
    monkeypatch.syspath_prepend(FOLDER)


def rows_for(name):
    path = FOLDER / ("flags.csv" if name.startswith("flags") else "rows.csv")
    return pd.read_csv(path, keep_default_na=False, na_values=[""])


def test_every_stored_model_has_a_record():
    assert sorted(RECORDED) == sorted(path.stem for path in FOLDER.glob("*.desrun"))


@pytest.mark.parametrize("name", RECORDED)
def test_a_released_model_answers_as_it_did(name):
    if name in NEED_THEIR_SCIKIT_LEARN and parse_version(sklearn.__version__) < MADE_WITH:
        pytest.skip("an older scikit-learn cannot use a newer one's objects")
    model = load_model(FOLDER / f"{name}.desrun", trust=OWN_CLASSES)
    found = answers(model, rows_for(name))
    assert_holds(without_wording(found, model), without_wording(RECORDED[name], model), name)


def test_the_first_fixtures_predictions_agree_with_the_record():
    for name, expected in pd.read_csv(FOLDER / "expected.csv").groupby("model"):
        columns = expected.drop(columns="model").to_dict("list")
        assert_holds(RECORDED[name]["predictions"], columns, name)


@pytest.mark.parametrize(
    "name", ["trees", "randomfis_vote", "piped_own_selector", "searched_selectors"]
)
def test_a_released_model_can_be_saved_in_todays_format(name, tmp_path):
    model = load_model(FOLDER / f"{name}.desrun", trust=OWN_CLASSES)
    again = load_model(tmp_path / "model", trust=save_model(model, tmp_path / "model"))
    assert_holds(answers(again, rows_for(name)), answers(model, rows_for(name)), name)


def test_a_users_class_in_a_released_model_needs_trust():
    with pytest.raises(InputError, match=r"own_classes\.Damped.*--trust"):
        load_model(FOLDER / "own_selector.desrun")
