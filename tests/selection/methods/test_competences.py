"""Each rating against its definition, one query and one member at a time."""

from itertools import takewhile

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone

import desrun
from tests.selection.methods.problem import (
    ANSWERS,
    CORRECT,
    MEMBERS,
    N_MEMBERS,
    OUTPUTS,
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


def mean(values, weights):
    return np.average(values, weights=weights) if np.any(weights) else 0


def definitions(query, member, k):
    rows, distances = nearest(QUERIES[query], k)
    right, true_support = CORRECT[rows, member], SUPPORTS[rows, member, Y[rows]]
    answered = Y[rows] == ANSWERS[query, member]
    similar = [sum(OUTPUTS[row] == ANSWERS[query]) / N_MEMBERS > 0.5 for row in rows]
    by_profile, _ = nearest(QUERY_SUPPORTS[query], k, SUPPORTS)
    return {
        "OLA": right.mean(),
        "DESP": right.mean(),
        "LCA": mean(right, answered),
        "MLA": mean(right, answered / distances),
        "Rank": len(list(takewhile(bool, right))),
        "MCB": mean(right, similar) if any(similar) else right.mean(),
        "APriori": mean(true_support, 1 / distances),
        "APosteriori": mean(true_support, answered / distances),
        "DESMI": mean(right, [1 / (1 + np.exp(0.9 * sum(Y[row] == Y))) for row in rows]),
        "KNOP": CORRECT[by_profile, member].sum(),
    }


@pytest.mark.parametrize("k", [1, 6])
def test_competences_follow_their_definitions(k):
    expected = [[definitions(query, member, k) for member in MEMBERS] for query in range(20)]
    for name in expected[0][0]:
        selector = getattr(desrun, name)(k=k, **({"similarity": 0.5} if name == "MCB" else {}))
        found = explained(selector).competence[:20].tolist()
        assert_allclose(found, [[cell[name] for cell in row] for row in expected], err_msg=name)


def test_knop_members_vote_once_a_hit():
    hits = explained(desrun.KNOP(k=6)).competence
    assert_allclose(shares(desrun.KNOP(k=6)), list(map(vote, ANSWERS, hits)))


def test_a_copy_of_the_query_outweighs_the_other_neighbours():
    found = fitted(desrun.APriori(k=5)).explain(X[:10], outputs=SUPPORTS[:10]).competence
    assert_allclose(found.tolist(), SUPPORTS[np.arange(10), :, Y[:10]], atol=1e-8)


def test_desmi_still_rates_members_when_its_weights_would_underflow():
    table = explained(desrun.DESMI(k=5, alpha=100))
    for rows, competence in zip(table.neighbours, table.competence, strict=True):
        sizes = np.bincount(Y)[Y[rows]]
        assert_allclose(competence, CORRECT[rows][sizes == sizes.min()].mean(axis=0), atol=1e-12)


@pytest.mark.parametrize(
    "selector",
    [
        *(desrun.MCB(similarity=0.5), desrun.MLA(), desrun.DESMI(), desrun.KNOP()),
        *(desrun.DESKNN(), desrun.METADES(), desrun.FIRE(desrun.Stacked())),
        desrun.BalancedNeighbourhood(desrun.KNOP()),
        desrun.BalancedNeighbourhood(desrun.METADES()),
        desrun.HardnessShortcut(desrun.OLA(), safe_k=4),
    ],
    ids=repr,
)
def test_a_tuned_model_at_some_k_answers_as_one_fitted_with_that_k(selector):
    tuned = fitted(selector)
    for k in (2, 11):
        fixed = fitted(clone(selector).set_params(k=k))
        tuned.best_params_ = {"k": k}
        assert_array_equal(
            tuned.predict_proba(QUERIES, outputs=QUERY_SUPPORTS),
            fixed.predict_proba(QUERIES, outputs=QUERY_SUPPORTS),
        )
