"""Frienemy pruning, the hardness shortcut and the balanced neighbourhood."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import desrun
from desrun import FIRE, KNOP, KNORA, OLA, BalancedNeighbourhood, HardnessShortcut
from tests.selection.methods.problem import (
    CORRECT,
    MEMBERS,
    N_CLASSES,
    N_ROWS,
    QUERIES,
    QUERY_SUPPORTS,
    SUPPORTS,
    X,
    Y,
    explained,
    fitted,
    nearest,
    shares,
    vote,
)


def survivors(rows):
    crossing = [m for m in MEMBERS if len({Y[row] for row in rows if CORRECT[row, m]}) > 1]
    return crossing or list(MEMBERS)


def test_fire_leaves_the_members_that_are_right_on_two_classes():
    table = explained(FIRE(desrun.Majority(), k=4))
    assert table.selected.tolist() == list(map(survivors, table.neighbours))
    assert 0 < sum(len(team) < len(MEMBERS) for team in table.selected) < len(table)


@pytest.mark.parametrize(
    "name",
    [
        *("LCA", "MCB", "DESP", "KNOP", "DESKNN", "DESClustering", "DESMI", "METADES"),
        *("SingleBest", "StaticSelection", "Stacked"),
    ],
)
def test_no_selector_takes_a_member_that_fire_has_pruned(name):
    table = explained(FIRE(getattr(desrun, name)(), k=3))
    for rows, selected in zip(table.neighbours, table.selected, strict=True):
        assert selected
        assert set(selected) <= set(survivors(rows))


@pytest.mark.parametrize("safe_k", [None, 4])
def test_easy_queries_go_to_the_neighbours_and_the_rest_to_the_selector(safe_k):
    knn = np.array([vote(Y[nearest(query, safe_k or 7)[0]]) for query in QUERIES])
    easy = 1 - knn.max(axis=1) < 0.45
    assert 0 < easy.mean() < 1
    selector = HardnessShortcut(OLA(k=7), 0.45, safe_k)
    assert_allclose(shares(selector), np.where(easy[:, None], knn, shares(OLA(k=7))))
    assert [not team for team in explained(selector).selected] == easy.tolist()


def balanced(point, k, space=X, barred=()):
    order = [row for row in nearest(point, N_ROWS, space)[0] if row not in barred]
    seen, turn = np.zeros(N_CLASSES), {}
    for row in order:
        turn[row] = seen[Y[row]]
        seen[Y[row]] += 1
    return sorted(order, key=turn.get)[:k]


@pytest.mark.parametrize("k", [1, 6, 100, N_ROWS])
def test_classes_take_turns_until_they_run_out(k):
    found = explained(BalancedNeighbourhood(OLA(k=k))).neighbours.tolist()
    assert found == [balanced(query, k) for query in QUERIES]


def test_they_take_turns_in_the_space_that_the_inner_selector_searches():
    found = explained(BalancedNeighbourhood(KNOP(k=6))).neighbours.tolist()
    assert found == [balanced(profile, 6, SUPPORTS) for profile in QUERY_SUPPORTS]


def test_tuning_keeps_a_row_and_its_group_out_of_its_balanced_neighbourhood():
    groups = np.where(Y == 3, 0, np.arange(N_ROWS) // 3 + 1)  # One group is a whole class.
    model = fitted(BalancedNeighbourhood(KNORA("union")), groups=groups)
    right = np.zeros(30)
    for row in range(N_ROWS):
        rows = balanced(X[row], 30, barred=set(np.flatnonzero(groups == groups[row])))
        for place, hits in enumerate(CORRECT[rows].cumsum(axis=0)):
            answer = vote(SUPPORTS[row].argmax(axis=1), hits if hits.any() else None).argmax()
            right[place] += answer == Y[row]
    assert_allclose(model.tuning_accuracy_, right / N_ROWS)
