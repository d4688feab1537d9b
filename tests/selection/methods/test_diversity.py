"""Diversity measures and instance hardness."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from desrun.core.errors import InputError
from desrun.selection import instance_hardness, pairwise_diversity
from desrun.selection.diversity import pool_measures
from tests.selection.methods.problem import CORRECT, N_MEMBERS, N_ROWS, X, Y, nearest

# Both right on 4 rows, only the first on 3, only the second on 1, neither on 2.
PAIR = np.repeat([[True, True], [True, False], [False, True], [False, False]], [4, 3, 1, 2], axis=0)
BY_HAND = {
    "double_fault": 0.2,
    "disagreement": 0.4,
    "agreement": 0.6,
    "q_statistic": 5 / 11,
    "correlation": 5 / 525**0.5,
    "error_ratio": 2,
}


@pytest.mark.parametrize("measure", BY_HAND)
def test_a_pair_worked_by_hand(measure):
    assert_allclose(pairwise_diversity(PAIR, measure)[[0, 1], [1, 0]], BY_HAND[measure])


def test_members_that_never_err_give_no_nan():
    perfect = np.ones((3, 2), bool)
    assert [pairwise_diversity(perfect, name)[0, 1] for name in BY_HAND] == [0, 0, 1, 0, 0, np.inf]


def test_the_pool_figures_are_means_over_pairs():
    ones = np.ones(len(CORRECT), int)
    figures = pool_measures(CORRECT.astype(int), ones, ones, ones)
    for measure in ("disagreement", "double_fault"):
        pairs = pairwise_diversity(CORRECT, measure)[np.triu_indices(N_MEMBERS, 1)]
        assert_allclose(figures[measure], pairs.mean())


def test_labels_in_place_of_flags_are_refused():
    with pytest.raises(InputError, match="True or False"):
        pairwise_diversity([[0, 2], [1, 1]])


def test_hardness_is_the_share_of_disagreeing_neighbours():
    expected = [np.mean(Y[nearest(X[row], 5, without=row)[0]] != Y[row]) for row in range(N_ROWS)]
    assert_allclose(instance_hardness(X, np.array(list("abcd"))[Y], k=5), expected)


def test_a_row_is_left_out_by_identity_so_its_copy_still_counts():
    assert instance_hardness([[0], [0], [5], [6]], [0, 1, 1, 1], k=1).tolist() == [1, 1, 0, 0]
