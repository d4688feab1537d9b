"""What every rule classifier does, checked on rules small enough to follow by eye."""

import json

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

from desrun.core.errors import InputError
from desrun.fuzzy.base import RuleClassifier
from desrun.fuzzy.partitions import grid_vocabulary
from desrun.fuzzy.rulebase import RuleBase, pad_premises
from tests.fuzzy import reading

X = pd.DataFrame({"=radius": [10, 12, 14, 18, 22], "shape": ["oval", "round"] * 2 + ["round"]})
Y = ["benign", "benign", "malignant", "malignant", "malignant"]
QUERIES = pd.DataFrame({"=radius": [np.nan, 11, 16, 30], "shape": ["flat", "oval", "round", None]})
LOW, MEDIUM, HIGH, NOT_LOW, OVAL, ROUND = 0, 1, 2, 3, 6, 7


class GivenRules(RuleClassifier):
    def __init__(self, aggregation="sum", committee=None, categorical=None):
        self.aggregation, self.committee, self.categorical = aggregation, committee, categorical

    def fit(self, X, y):
        values, labels = self._read_training(X, y)
        vocabulary = grid_vocabulary(self.columns_, values, "tukey", 3, negation=True)
        members = [[[LOW], [NOT_LOW, ROUND], [HIGH]], [[OVAL], [MEDIUM], [HIGH, ROUND]]]
        rest = np.array([0, 1, 1]), np.array([1, 0.41, 0.59]), np.zeros(2), self.aggregation
        bases = [RuleBase(vocabulary, pad_premises(premises), *rest) for premises in members]
        self._keep(bases if self.committee else bases[:1], values, labels, committee=self.committee)
        return self


@pytest.fixture
def model():
    return GivenRules().fit(X, Y)


def test_rules_read_as_sentences_with_terms_in_the_datas_units(model):
    lines = model.rules_text().splitlines()
    assert lines[1] == "IF =radius is not low AND shape is round THEN malignant (0.41)"
    assert "=radius is low: fully up to 10, not at all from 14" in lines
    assert "=radius is high: fully from 22, not at all up to 14" in lines
    assert "If no rule fires: malignant." in lines


def test_terms_far_from_zero_keep_their_digits():
    text = GivenRules().fit(X.assign(**{"=radius": X["=radius"] + 1e9}), Y).rules_text()
    assert "fully up to 1000000010, not at all from 1000000014" in text


def test_support_is_mean_firing_and_confidence_is_its_share_in_the_class(model):
    assert list(model.rules_) == ["conditions", "class", "weight", "support", "confidence"]
    assert model.n_rules_ == 3
    np.testing.assert_allclose(model.rules_["support"], [1.5 / 5, 2.5 / 5, 1.5 / 5])
    np.testing.assert_allclose(model.rules_["confidence"], [1, 2 / 2.5, 1])


def test_a_row_that_fires_no_rule_gets_the_training_frequencies(model):
    assert model.predict(QUERIES)[0] == "malignant"
    np.testing.assert_allclose(model.predict_proba(QUERIES)[0], [0.4, 0.6])


def test_a_tied_vote_goes_to_the_most_frequent_class_in_the_probabilities_too():
    model = GivenRules(committee="vote").fit(X, Y)
    tied = pd.DataFrame({"=radius": [22], "shape": ["oval"]})
    np.testing.assert_allclose(model.predict_proba(tied), [[0.5, 0.5]])
    assert model.predict(tied)[0] == model.classes_[model.predict_proba(tied).argmax()] == Y[-1]


@pytest.mark.parametrize(
    "options", [{}, {"aggregation": "max"}, {"committee": "mean"}, {"committee": "vote"}]
)
def test_explanations_sum_to_the_scores(options):
    model = GivenRules(**options).fit(X, Y)
    parts = model.explain(QUERIES)
    totals = parts.pivot_table("contribution", "row", "class", aggfunc="sum", fill_value=0)
    np.testing.assert_allclose(totals, model.class_scores(QUERIES))
    fired = parts[parts["rule"] >= 0]
    assert list(fired["conditions"]) == list(model.rules_["conditions"][fired["rule"]])


def test_exported_json_is_enough_to_reproduce_the_scores(model, tmp_path):
    model.export_rules(tmp_path / "rules.json")
    exported = json.loads((tmp_path / "rules.json").read_text())
    np.testing.assert_allclose(reading.scores(exported, QUERIES), model.class_scores(QUERIES))


def test_exported_csv_defines_its_terms_and_keeps_a_formula_like_name_as_text(model, tmp_path):
    model.export_rules(tmp_path / "rules.csv")
    sheet = pd.read_csv(tmp_path / "rules.csv")
    assert sheet["conditions"][0] == "'=radius is low"
    assert sheet["terms"][1] == "'=radius is low: fully up to 10, not at all from 14"


def test_export_takes_its_format_from_the_suffix(model, tmp_path):
    model.export_rules(tmp_path / "rules.txt")
    assert (tmp_path / "rules.txt").read_text(encoding="utf-8") == model.rules_text()
    with pytest.raises(InputError, match=r"\.json"):
        model.export_rules(tmp_path / "rules.xml")


def test_the_plot_draws_each_term_through_its_peak(model):
    lines = model.plot_terms(X, "=radius", Figure().subplots()).get_lines()
    peaks = {line.get_label(): line.get_xdata()[line.get_ydata().argmax()] for line in lines}
    assert peaks == pytest.approx({"low": 10, "medium": 14, "high": 22})
    with pytest.raises(InputError, match="no numeric terms"):
        model.plot_terms(X, "shape")


def test_unlabelled_rows_are_refused():
    with pytest.raises(InputError, match=r"no label .* in 1 rows"):
        GivenRules().fit(X, [None, *Y[1:]])
