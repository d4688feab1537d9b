"""Models saved by the first release answer as they did then.

Today's answers may have more columns and parameters, and may word a condition differently.
"""

import gzip
import json
import re
from pathlib import Path

import pandas as pd
import pytest

from desrun import load_model, save_model
from desrun.core.errors import InputError
from tests.model.answers import answers

FOLDER = Path(__file__).parent / "format_1"
RECORDED = json.loads(gzip.decompress((FOLDER / "recorded.json.gz").read_bytes()))
OWN_CLASSES = ["own_classes.Damped", "own_classes.FirstRows"]

pytestmark = pytest.mark.filterwarnings(
    "ignore::sklearn.exceptions.InconsistentVersionWarning", "ignore:cells are missing"
)


@pytest.fixture(autouse=True)
def own_classes(monkeypatch):
    monkeypatch.syspath_prepend(FOLDER)


def rows_for(name):
    path = FOLDER / ("flags.csv" if name.startswith("flags") else "rows.csv")
    return pd.read_csv(path, keep_default_na=False, na_values=[""])


def assert_holds(found, recorded, where):
    """Everything that was recorded is still there."""
    if isinstance(recorded, dict):
        for key, item in recorded.items():
            assert key in found, f"{where} has lost {key}"
            assert_holds(found[key], item, f"{where}.{key}")
    elif isinstance(recorded, list):
        assert len(found) == len(recorded), where
        for now, then in zip(found, recorded, strict=True):
            assert_holds(now, then, where)
    elif isinstance(recorded, float):
        assert found == pytest.approx(recorded, abs=1e-7, nan_ok=True), where
    else:
        assert found == recorded, where


def without_wording(answered, model):
    """A condition is reduced to its columns; its numbers show in the firings and the supports."""

    def mentioned(text, names):
        return sorted(name for name in names if re.search(rf"(?<!\w){re.escape(name)}\b", text))

    if "rules" not in answered:
        return answered
    reduced, features = dict(answered), model.schema.features
    # Today's reasons are in another order, and include rules that did not fire.
    fired = pd.DataFrame(answered["explain"]).query("firing > 0")
    reduced["explain"] = fired.sort_values(["row", "rule", "class"]).to_dict("list")
    for table in ("rules", "explain"):
        conditions = [mentioned(text, features) for text in reduced[table]["conditions"]]
        reduced[table] = reduced[table] | {"conditions": conditions}
    used = {name for names in reduced["rules"]["conditions"] for name in names}
    named = [*used, *map(str, answered["rules"]["class"])]
    reduced["rules_text"] = mentioned(answered["rules_text"], set(named))
    # A sharp term now carries its numbers in the rule itself.
    graded = pd.DataFrame(answered["terms"]).query("rises_from < full_from or full_to < falls_to")
    reduced["terms"] = graded.select_dtypes("number").drop_duplicates().to_dict("list")
    return reduced


def test_every_stored_model_has_a_record():
    assert sorted(RECORDED) == sorted(path.stem for path in FOLDER.glob("*.desrun"))


@pytest.mark.parametrize("name", RECORDED)
def test_a_released_model_answers_as_it_did(name):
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
