import numpy as np
import pytest

from desrun.fuzzy.partitions import numeric_terms, partition_knots, trimmed_knots
from desrun.fuzzy.rulebase import RuleBase, pad_premises
from desrun.fuzzy.vocabulary import Literal, Vocabulary


def degrees(literals, cells):
    return Vocabulary.of(literals).memberships(np.array([cells], dtype=float))


@pytest.mark.parametrize(
    ("partition", "peaks"),
    [("tukey", [0, 2, 10]), ("quartile", [1, 2, 3]), ("uniform", [0, 5, 10])],
)
def test_partitions_peak_where_they_say(partition, peaks):
    assert partition_knots(np.array([0.0, 1, 2, 3, 10]), partition, 3).tolist() == peaks


@pytest.mark.parametrize("n_terms", [2, 3, 5, 7])
def test_terms_interpolate_between_their_peaks(n_terms):
    rng = np.random.default_rng(n_terms)
    knots, cells = np.sort(rng.normal(size=n_terms)), rng.normal(0, 2, 200)
    expected = [np.interp(cells, knots, peak) for peak in np.eye(n_terms)]
    np.testing.assert_allclose(degrees(numeric_terms(0, knots), cells), expected, atol=1e-12)


def test_equal_knots_give_a_crisp_term():
    found = degrees(numeric_terms(0, np.array([0.0, 0, 4])), [-1, 0, 1, 4])
    assert found.tolist() == [[1, 1, 0, 0], [0, 1, 0.75, 0], [0, 0, 0.25, 1]]


def test_a_missing_cell_is_in_no_term_and_no_complement_unless_the_literal_says_so():
    term = Literal(0, "a or c", (0, 0, 0, 0), also=(2,))
    literals = [term, term._replace(negated=True), term._replace(if_missing=0.4)]
    found = degrees(literals, [0, 1, 2, -1, np.nan])
    assert found.tolist() == [[1, 0, 1, 0, 0], [0, 1, 0, 1, 0], [1, 0, 1, 0, 0.4]]


def test_trimmed_knots_spread_over_the_larger_values_of_a_mostly_zero_column():
    cells, weights = np.arange(81.0), np.array([500.0] + [1] * 80)
    assert trimmed_knots(cells, weights, 5).tolist() == [0, 10, 30, 50, 70]


@pytest.mark.parametrize(("aggregation", "gather"), [("sum", np.sum), ("max", np.max)])
def test_scores_match_the_formula_across_chunks_and_threads(aggregation, gather):
    rng = np.random.default_rng(0)
    values = rng.normal(size=(6, 20_001))
    knots = np.array([-1.0, 0, 1])
    vocabulary = Vocabulary.of(term for j in range(6) for term in numeric_terms(j, knots))
    premises = [rng.choice(18, rng.integers(1, 6), replace=False) for _ in range(30)]
    classes, weights = np.arange(30) % 3, rng.random(30)
    base = RuleBase(vocabulary, pad_premises(premises), classes, weights, np.ones(3), aggregation)

    terms = np.array([np.interp(cells, knots, peak) for cells in values for peak in np.eye(3)])
    strengths = np.array([terms[premise].prod(axis=0) for premise in premises]) * weights[:, None]
    expected = np.array([gather(strengths[classes == k], axis=0) + 1 for k in range(3)]).T
    np.testing.assert_allclose(base.scores(values), expected)
    np.testing.assert_array_equal(base.scores(values, n_jobs=2), base.scores(values))
