"""The search among output profiles against a full scan."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist

from desrun.neighbors import Exclusion
from desrun.selection.methods.profiles import ProfileSearch


@pytest.mark.parametrize("votes", [1, 4, 1024], ids=["one-hot", "sparse", "dense"])
@pytest.mark.parametrize(("n_members", "n_classes"), [(1, 2), (7, 3), (12, 9)])
def test_it_finds_what_a_scan_finds_with_ties_to_the_lower_row(votes, n_members, n_classes):
    rng = np.random.default_rng(0)
    leanings = rng.dirichlet(np.full(n_classes, 0.3), (500, 1))
    supports = rng.multinomial(votes, leanings, (500, n_members)) / votes  # Exact in float32.
    distances = cdist(*[supports.reshape(500, -1)] * 2)
    groups = rng.integers(100, size=500)
    distances[groups == groups[:, None]] = np.inf
    found = ProfileSearch(supports).nearest(supports, 9, Exclusion(groups, groups[:, None]), 2)
    assert_array_equal(found.rows, distances.argsort(axis=1, kind="stable")[:, :9])
    assert_allclose(found.distances, np.sort(distances, axis=1)[:, :9])


def test_places_beyond_the_rows_repeat_the_nearest():
    supports = np.array([[[1, 0]], [[0.25, 0.75]]])
    assert ProfileSearch(supports).nearest(supports[1:], 4, None).rows.tolist() == [[1, 0, 1, 1]]
