import numpy as np
import pytest

import desrun
from tests.selection.methods.problems import fitted, problem

NAMES = "RRC DESKL MinimumDifference Exponential Logarithmic DCSMC DESCV DESCS SOCS DOCS GAES GDES"
pytestmark = [pytest.mark.parametrize("name", NAMES.split()), pytest.mark.filterwarnings("error")]


def probabilities(name, known, queries):
    return fitted(getattr(desrun, name)(), known).predict_proba(queries.X, queries.supports)


def test_one_class_is_certain(name):
    assert (probabilities(name, *problem(n_classes=1)) == 1).all()


def test_one_member_is_followed(name):
    known, queries = problem(n_members=1)
    assert (probabilities(name, known, queries).argmax(axis=1) == queries.answers[:, 0]).all()


def test_members_that_are_never_right_still_answer(name):
    known, queries = problem()
    known.supports[:] = np.eye(3)[(known.y + 1) % 3, None]
    queries.supports[:] = [0, 0, 1]
    np.testing.assert_array_equal(probabilities(name, known, queries), queries.supports[:, 0])
