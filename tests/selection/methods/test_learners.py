"""META-DES and stacking against scikit-learn's models, and the honesty of their tuning."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.sparse import csr_array
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB, MultinomialNB
from sklearn.neighbors import KNeighborsClassifier

from desrun import FIRE, METADES, DynamicEnsemble, Fusion, HardnessShortcut, Precomputed, Stacked
from desrun.core.errors import InputError
from tests.selection.methods.problem import (
    CORRECT,
    MEMBERS,
    N_MEMBERS,
    N_ROWS,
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
)


def meta_features(point, supports, without=None):
    near, _ = nearest(point, 6, X, without)
    similar, _ = nearest(supports, 5, SUPPORTS, without)
    return [
        [
            *(*CORRECT[near, m], *SUPPORTS[near, m, Y[near]], CORRECT[near, m].mean()),
            *(*CORRECT[similar, m], supports[m].max()),
        ]
        for m in MEMBERS
    ]


LEARNT_FROM = np.array([meta_features(X[row], SUPPORTS[row], row) for row in range(N_ROWS)])
ASKED = np.vstack(list(map(meta_features, QUERIES, QUERY_SUPPORTS)))


@pytest.mark.parametrize("max_consensus", [None, 0.6])
def test_metades_is_naive_bayes_on_the_meta_features_in_tenths(max_consensus):
    consensus = np.array([np.bincount(row).max() / N_MEMBERS for row in OUTPUTS])
    rows = consensus < (max_consensus or 2)
    model = MultinomialNB().fit(np.floor(np.vstack(LEARNT_FROM[rows]) * 10), CORRECT[rows].ravel())
    expected = model.predict_proba(np.floor(ASKED * 10))[:, 1].reshape(-1, N_MEMBERS)
    table = explained(METADES(k=6, max_consensus=max_consensus))
    assert_allclose(table.competence.tolist(), expected)
    teams = [np.flatnonzero(row > 0.5).tolist() or list(MEMBERS) for row in expected]
    assert table.selected.tolist() == teams


def test_metades_takes_another_meta_classifier_at_a_fixed_k():
    expected = GaussianNB().fit(np.vstack(LEARNT_FROM), CORRECT.ravel()).predict_proba(ASKED)
    found = explained(METADES(k=6, meta_classifier=GaussianNB())).competence
    assert_allclose(np.ravel(found.tolist()), expected[:, 1], atol=1e-4)
    with pytest.raises(InputError, match="fixed k"):
        fitted(METADES(meta_classifier=GaussianNB()))


@pytest.mark.parametrize("passthrough", [False, True])
def test_stacking_is_logistic_regression_on_the_supports(passthrough):
    def table(supports, rows):
        return np.hstack([supports.reshape(len(rows), -1), rows[:, : 99 * passthrough]])

    exact = LogisticRegression(tol=1e-10, max_iter=5000).fit(table(SUPPORTS, X), Y)
    expected = exact.predict_proba(table(QUERY_SUPPORTS, QUERIES))
    assert_allclose(shares(Stacked(passthrough=passthrough)), expected, atol=0.005)


def test_stacking_the_bare_labels_of_many_classes_is_too():
    rng = np.random.default_rng(0)
    y = np.arange(N_ROWS) % 20
    labels = np.where(rng.random((N_ROWS, 6)) < 0.6, y[:, None], rng.integers(20, size=(N_ROWS, 6)))
    table = np.eye(20)[labels].reshape(N_ROWS, -1)
    expected = LogisticRegression(tol=1e-10).fit(table, y).predict_proba(table)
    found = fitted(Stacked(), y, labels).predict_proba(X, outputs=labels)
    assert_allclose(found, expected, atol=0.005)


def test_stacking_two_classes_is_binary_logistic_regression():
    first = SUPPORTS[..., 0]
    supports = np.stack([first, 1 - first], axis=2)
    exact = LogisticRegression(tol=1e-10).fit(first, Y > 0)
    found = fitted(Stacked(), Y > 0, supports).predict_proba(X, outputs=supports)
    assert_allclose(found, exact.predict_proba(first), atol=0.005)


def test_stacking_passes_through_sparse_and_unscaled_features():
    rows = X * 1000
    table = np.hstack([SUPPORTS.reshape(N_ROWS, -1), rows])
    expected = LogisticRegression(solver="newton-cholesky", tol=1e-10).fit(table, Y)
    model = DynamicEnsemble(Stacked(passthrough=True), Precomputed())
    found = model.fit(csr_array(rows), Y, outputs=SUPPORTS).predict_proba(rows, outputs=SUPPORTS)
    assert_allclose(found, expected.predict_proba(table), atol=0.005)


def test_stacking_takes_another_meta_classifier():
    own = GaussianNB().fit(SUPPORTS.reshape(N_ROWS, -1), Y)
    expected = own.predict_proba(QUERY_SUPPORTS.reshape(len(QUERIES), -1))
    assert_allclose(shares(Stacked(GaussianNB())), expected, atol=1e-4)


MEMORISER = KNeighborsClassifier(1)
NOISE = np.random.default_rng(1).integers(4, size=N_ROWS)


@pytest.mark.parametrize(
    "selector",
    [Stacked(MEMORISER), METADES(k=3, meta_classifier=MEMORISER)],
    ids=["stacked", "metades"],
)
def test_a_model_that_memorises_labels_gains_nothing_in_tuning(selector):
    model = fitted(Fusion(selector, "knn_cu"), NOISE)
    assert model.tuning_accuracy_.max() < 0.4


def test_nor_does_it_gain_from_copies_in_the_same_group():
    copies = np.arange(N_ROWS) // 2
    selector = HardnessShortcut(Stacked(MEMORISER), hardness=0)
    ungrouped = fitted(selector, NOISE[copies], SUPPORTS[copies])
    grouped = fitted(selector, NOISE[copies], SUPPORTS[copies], groups=copies)
    assert grouped.tuning_accuracy_.max() < 0.45 < ungrouped.tuning_accuracy_.min()


def test_metades_refuses_a_k_that_it_has_not_learnt():
    with pytest.raises(InputError, match="on METADES itself"):
        explained(FIRE(METADES(), k=40))
