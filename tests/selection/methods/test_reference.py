import numpy as np
import pytest
from scipy import integrate, special

from desrun.selection.methods.potential.reference import chance_of_being_right


def chances(supports):
    """Of each class, were it the true one."""
    count = len(supports)
    return chance_of_being_right(np.tile(supports, (count, 1, 1)), np.arange(count))[:, 0]


def integrated(supports, truth):
    a = len(supports) * supports
    b = len(supports) - a

    def others_are_lower(quantile):
        draw = special.betaincinv(a[truth], b[truth], quantile)
        return np.delete(special.betainc(a, b, draw), truth).prod()

    return integrate.quad(others_are_lower, 0, 1, epsabs=1e-5, points=[0.9, 0.99, 0.999])[0]


@pytest.mark.parametrize("n_classes", [2, 3, 10, 26, 120])
@pytest.mark.parametrize("evenness", [0.3, 5])
def test_it_matches_numerical_integration(n_classes, evenness):
    for supports in np.random.default_rng(0).dirichlet([evenness] * n_classes, size=3):
        found = chances(supports)
        for truth in np.argsort(-supports)[:3]:
            assert found[truth] == pytest.approx(integrated(supports, truth), abs=1e-3)


def test_it_matches_a_simulated_classifier():
    supports = np.array([0.45, 0.3, 0.2, 0.05])
    draws = np.random.default_rng(0).beta(4 * supports, 4 - 4 * supports, size=(200_000, 4))
    wins = np.bincount(draws.argmax(axis=1)) / len(draws)
    np.testing.assert_allclose(chances(supports), wins, atol=4e-3)


@pytest.mark.parametrize("n_classes", [1, 2, 7, 300])
def test_equal_supports_are_a_guess(n_classes):
    np.testing.assert_allclose(chances(np.full(n_classes, 1 / n_classes)), 1 / n_classes)


@pytest.mark.parametrize("doubt", [0, 1e-30, 1e-7])
def test_a_sure_member_is_right_or_wrong(doubt):
    np.testing.assert_allclose(chances(np.array([doubt, 1 - doubt, 0])), [0, 1, 0], atol=1e-4)
