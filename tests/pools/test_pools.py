import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.datasets import load_wine
from sklearn.ensemble import (
    AdaBoostClassifier,
    BaggingClassifier,
    ExtraTreesClassifier,
    RandomForestClassifier,
    VotingClassifier,
)
from sklearn.naive_bayes import GaussianNB
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from desrun import (
    KNORA,
    Bagging,
    Boosting,
    DynamicEnsemble,
    Majority,
    Precomputed,
    RandomLinearOracle,
    RandomSubspace,
)
from desrun.core.errors import InputError
from tests.neighbors.naive import squared_distances

FRAME, CODES = load_wine(return_X_y=True, as_frame=True)
X, Y = FRAME.to_numpy(), np.array(["c", "a", "b"])[CODES]
TREE = DecisionTreeClassifier(max_depth=3)


def fit(pool, X=X, y=Y, selection_set="half", selector=None, **data):
    model = DynamicEnsemble(selector or Majority(), pool, selection_set, random_state=0)
    return model.fit(X, y, **data)


@pytest.mark.parametrize(
    "generator", [RandomSubspace(5, 2), Bagging(6), Bagging(6, 0.05), Boosting(4)], ids=repr
)
def test_1nn_members_answer_by_their_own_rows_and_columns(generator):
    rng = np.random.default_rng(0)
    rows, labels = rng.integers(0, 5, (300, 4)) / 3 + 1e6, rng.integers(0, 4, 300)
    model = fit(generator, rows, labels, "crossfit")
    answers = model.pool_.predict(rows)
    for m, (bag, columns) in enumerate(zip(model.pool_.rows_, model.pool_.features_, strict=True)):
        squared = squared_distances(rows[bag][:, columns], rows[:, columns])
        assert_array_equal(answers[:, m], labels[bag[squared.argmin(axis=1)]])
        squared[np.arange(300)[:, None] == bag] = np.inf
        assert_array_equal(model.selection_.outputs[:, m], labels[bag[squared.argmin(axis=1)]])


def test_default_draws_are_half_of_the_features_or_66_per_cent_of_the_rows():
    assert {len(set(columns)) for columns in fit(RandomSubspace()).pool_.features_} == {7}
    bags = fit(Bagging()).pool_.rows_
    assert {len(bag) for bag in bags} == {59}
    assert all(len(set(bag)) < 59 for bag in bags)


def test_a_categorys_indicators_are_drawn_together_as_one_feature():
    sources = np.array([0] * 10 + [1, 2, 3])
    for columns in fit(RandomSubspace(20), column_sources=sources).pool_.features_:
        assert len(set(sources[columns])) == 2
        assert (sources[columns] == 0).sum() in (0, 10)


@pytest.mark.parametrize("generator", [RandomSubspace, Bagging, Boosting])
def test_other_members_equal_the_classifier_trained_on_their_draw(generator):
    pool = fit(generator(4, base=[TREE, GaussianNB()])).pool_
    for m, member in enumerate(pool.members):
        rows, columns = pool.rows_[m], pool.features_[m]
        twin = clone(member.classifier).fit(X[rows][:, columns], Y[rows])
        assert isinstance(twin, GaussianNB) == (m % 2 == 1)
        assert_array_equal(pool.predict(X)[:, m], twin.predict(X[:, columns]))
        assert_allclose(pool.predict_proba(X)[:, m], twin.predict_proba(X[:, columns]), atol=1e-6)


def test_boosting_draws_the_rows_that_the_last_member_missed():
    pool = fit(Boosting(2, DecisionTreeClassifier(max_depth=1)), selection_set="train").pool_
    missed = pool.predict(X)[:, 0] != Y
    assert missed.mean() < 0.45
    assert missed[pool.rows_[1]].mean() == pytest.approx(2 / 3, abs=0.1)


def test_a_linear_oracle_answers_with_the_classifier_of_the_nearer_pole():
    pool = fit(RandomLinearOracle(3, GaussianNB()), selection_set="train").pool_
    for m, member in enumerate(pool.members):
        sides = squared_distances(member.classifier.poles_, X).argmin(axis=1)
        for side in (sides == 0, sides == 1):
            expected = GaussianNB().fit(X[side], Y[side]).predict(X[side])
            assert_array_equal(pool.predict(X)[side, m], expected)


ENSEMBLES = [
    BaggingClassifier(TREE, 5, max_features=0.4, bootstrap_features=True, random_state=0),
    BaggingClassifier(GaussianNB(), 5, max_features=0.4, random_state=0),
    RandomForestClassifier(5, max_depth=3, random_state=0),
    ExtraTreesClassifier(5, random_state=0),
    VotingClassifier([("tree", TREE), ("bayes", GaussianNB())], voting="soft"),
]


@pytest.mark.parametrize("ensemble", ENSEMBLES, ids=lambda each: type(each).__name__)
def test_a_fitted_ensembles_members_add_up_to_it_whatever_the_column_order(ensemble):
    ensemble = clone(ensemble).fit(FRAME[::2], Y[::2])
    pool = fit(ensemble, FRAME.iloc[:, ::-1]).pool_
    assert_allclose(
        pool.predict_proba(FRAME).mean(axis=1), ensemble.predict_proba(FRAME), atol=1e-6
    )


@pytest.mark.parametrize(
    "pool",
    [*ENSEMBLES[1:3], AdaBoostClassifier(n_estimators=5), [TREE, SVC()], RandomLinearOracle(2)],
    ids=lambda each: type(each).__name__,
)
def test_cross_fitted_outputs_never_saw_their_row(pool):
    rng = np.random.default_rng(0)
    noise, labels = rng.normal(size=(150, 40)), rng.integers(0, 2, 150)
    model = fit(pool, noise, labels, "crossfit")
    assert len(model.selection_rows_) == 150
    assert model.selection_.correct.mean() < 0.57 < (labels == model.pool_.predict(noise).T).mean()


def test_a_bag_of_one_class_still_makes_a_member():
    answers = fit(Bagging(5, 0.01, SVC())).pool_.predict(X)
    assert (answers == answers[0]).all()


@pytest.mark.parametrize("kind", ["predict", "predict_proba"])
def test_precomputed_outputs_equal_the_pool_that_made_them(kind):
    members = [GaussianNB().fit(X[start::5], Y[start::5]) for start in range(4)]
    outputs = np.stack([getattr(member, kind)(X) for member in members], axis=1)
    given = fit(Precomputed(), selector=KNORA("union"), outputs=outputs)
    direct = fit(members, selector=KNORA("union"))
    assert_array_equal(given.predict_proba(X, outputs=outputs), direct.predict_proba(X))
    with pytest.raises(InputError, match="outputs"):
        given.predict(X)


@pytest.mark.parametrize("labels", [Y, CODES + 1], ids=["text", "from 1"])
def test_an_ensembles_loose_members_are_refused_when_they_answer_in_codes(labels):
    forest = RandomForestClassifier(3).fit(X, labels)
    with pytest.raises(InputError, match="pass the ensemble itself"):
        fit(forest.estimators_, y=labels)


def test_a_pool_that_is_only_partly_fitted_is_refused():
    with pytest.raises(InputError, match="mixes fitted and unfitted"):
        fit([GaussianNB().fit(X, Y), GaussianNB()])
