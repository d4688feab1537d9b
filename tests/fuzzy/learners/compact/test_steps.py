"""Each numerical step of the fit, against a slow and plain way of doing the same."""

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import logsumexp

from desrun.fuzzy.learners.compact import terms
from desrun.fuzzy.learners.compact.blur import blurred
from desrun.fuzzy.learners.compact.conditions import Conditions
from desrun.fuzzy.learners.compact.gains import GAIN_RIDGE
from desrun.fuzzy.learners.compact.knots import tune_knots
from desrun.fuzzy.learners.compact.sample import Sample, draw
from desrun.fuzzy.learners.compact.weights import INTERCEPT_RIDGE, KNEE, RIDGE, Logistic
from desrun.fuzzy.vocabulary import Vocabulary


def random_model(n_classes, seed=0):
    rng = np.random.default_rng(seed)
    labels, classes = rng.integers(n_classes, size=400), np.arange(n_classes).repeat(5)
    firing = rng.random((len(classes), 400)) ** 2
    firing += rng.uniform(-0.1, 0.2, (len(classes), 1)) * (labels == classes[:, None])
    firing[::5] = 1
    sample = Sample(np.empty((0, 400)), labels, rng.uniform(0.5, 2, 400))
    return Logistic(sample, firing.astype(np.float32), classes, np.zeros(len(classes)))


def plain_optimum(model, without=None):
    sample, indicator = model.sample, np.eye(model.classes.max() + 1)[model.classes]

    def loss(weights):
        scores = (model.firing.T * weights) @ indicator
        misfit = logsumexp(scores, axis=1) - scores[np.arange(len(sample)), sample.labels]
        ridge = np.where(model.is_rule, RIDGE, INTERCEPT_RIDGE)
        return sample.weights @ misfit + ridge @ (KNEE * np.hypot(KNEE, weights) - KNEE**2)

    bounds = [
        (0, 0 if p == without else None) if r else (None, None) for p, r in enumerate(model.is_rule)
    ]
    return minimize(loss, model.weights, bounds=bounds)


@pytest.mark.parametrize("n_classes", [2, 3, 6])
def test_weights_reach_the_bounded_optimum(n_classes, monkeypatch):
    monkeypatch.setattr("desrun.fuzzy.learners.compact.weights._CLASSES_A_GROUP", 4)
    model = random_model(n_classes)
    fitted, expected = model.fitted(30, 1e-9), plain_optimum(model)
    assert fitted.loss == pytest.approx(expected.fun, rel=1e-4)
    np.testing.assert_allclose(fitted.weights[model.is_rule], expected.x[model.is_rule], atol=0.02)


def test_pruning_deletes_the_rule_that_is_missed_least():
    model = random_model(2, seed=3).fitted(20, 1e-9)
    kept = ~model.is_rule | (model.weights > 0)
    model = Logistic(model.sample, model.firing[kept], model.classes[kept], model.weights[kept])
    losses = {p: plain_optimum(model, without=p).fun for p in np.flatnonzero(model.is_rule)}
    [deleted] = np.flatnonzero(model.pruned_weights(0, must=1, may=3) == 0)
    assert deleted == min(losses, key=losses.get)


@pytest.mark.parametrize("seed", range(5))
def test_histogram_gains_equal_those_computed_row_by_row(seed):
    rng = np.random.default_rng(seed)
    values = rng.integers([[20], [20], [3]], size=(3, 500)).astype(float)
    values[rng.random(values.shape) < 0.1] = np.nan
    knots = [np.array([1.0, 5, 9, 14, 18])] * 2 + [np.empty(0)]
    sample = Sample(values, np.zeros(500, int), np.ones(500))
    conditions = Conditions(sample, [None, None, ["a", "b", "c"]], knots)
    g, h, stem = rng.normal(size=500), rng.random(500), (conditions.graded[0][seed],)
    g -= h * g.sum() / h.sum()

    def gain(literal):
        mu = conditions.firing((*stem, literal))
        return max(g @ mu, 0) ** 2 / (h @ mu**2 - (h @ mu) ** 2 / h.sum() + GAIN_RIDGE)

    gains, choices = conditions.rate(stem, np.arange(500), g, h, cut_discount=0.0)
    categories = [terms.category_literal(2, list("abc"), [c], n) for c in range(3) for n in (0, 1)]
    assert gains[0] == 0
    for column, offered in [(1, conditions.graded[1]), (2, categories)]:
        assert gains[column] == pytest.approx(max(map(gain, offered)), rel=0.01)
        chosen = conditions.literal(column, choices[column])
        assert gains[column] == pytest.approx(gain(chosen), rel=0.01)


@pytest.mark.parametrize("negated", [False, True])
def test_knots_move_to_the_slope_that_made_the_labels(negated, monkeypatch):
    monkeypatch.setattr("desrun.fuzzy.learners.compact.knots._EVALUATIONS", 60)
    rng = np.random.default_rng(0)
    cells, start = rng.uniform(0, 10, 20_000), np.array([1.0, 5, 9])
    log_odds = np.interp(cells, [3.5, 7], [3, -3] if negated else [-3, 3])
    labels = (rng.logistic(size=len(cells)) < log_odds).astype(int)
    sample = Sample(cells[None], labels, np.ones(len(cells)))
    high = Vocabulary.of([terms.graded_literals(0, start)[2]._replace(negated=negated)])
    firing = np.vstack([np.ones((2, len(cells))), high.memberships(sample.values)])
    model = Logistic(sample, firing.astype(np.float32), np.array([0, 1, 1]), np.zeros(3))
    premises = np.array([[-1], [-1], [0]])
    moved, _ = tune_knots(model.fitted(10, 1e-6), high, premises, {0: start}, [start])
    np.testing.assert_allclose(moved[0][1:], [3.5, 7], atol=0.3)


@pytest.mark.parametrize(
    ("below", "above", "name"),
    [(3, 4, "3.5"), (9.87, 10.16, "10"), (-0.0123, -0.0121, "-0.0122"), (1, 1 + 2**-52, "1")],
)
def test_a_cut_is_a_short_number_that_parts_its_neighbours(below, above, name):
    literals = [terms.cut_literal(0, below, above, upwards) for upwards in (False, True)]
    assert literals[0].name == f"at most {name}"
    assert Vocabulary.of(literals).memberships(np.array([[below, above]], float)).tolist() == [
        [1, 0],
        [0, 1],
    ]


def test_drawn_rows_estimate_a_sum_without_bias():
    rng = np.random.default_rng(0)
    importance, cells = rng.lognormal(size=500), rng.random(500)
    draws = [draw(importance, 100, rng) for _ in range(400)]
    assert max(len(rows) for rows, _ in draws) <= 101
    estimates = [(cells[rows] / chance).sum() for rows, chance in draws]
    assert np.mean(estimates) == pytest.approx(cells.sum(), rel=0.03)


def test_blur_keeps_weights_and_distributions_and_leaves_exact_columns_alone():
    rng = np.random.default_rng(0)
    sample = Sample(rng.lognormal(size=(3, 300)), np.arange(300) % 2, rng.uniform(1, 2, 300))
    result = blurred(sample, 10, {1}, np.array([False, False, True]), rng)
    assert result.weights.sum() == pytest.approx(sample.weights.sum())
    np.testing.assert_array_equal(result.values[1:], np.tile(sample.values[1:], 11))
    assert (result.values[0] != np.tile(sample.values[0], 11)).mean() > 0.8
    quartiles = [np.quantile(one.values[0], [0.25, 0.5, 0.75]) for one in (result, sample)]
    np.testing.assert_allclose(*quartiles, rtol=0.07)
