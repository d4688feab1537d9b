"""A table of many categories stays sparse, and gives the answers that a dense one does."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from imblearn.over_sampling import SMOTE
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier

import desrun
from desrun import KNN, KNORA, Bagging, DynamicEnsemble, RandomLinearOracle, RandomSubspace
from desrun.data import Encoder


def table(n_rows, n_categories):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {name: pd.Categorical(rng.integers(n_categories, size=n_rows)) for name in "ab"}
    )
    X.insert(1, "x", rng.normal(size=n_rows).round(1))
    return X, (X.x > 0) ^ (X.a.cat.codes % 3 == 0)


X, Y = table(200, 12)
TREE = DecisionTreeClassifier(max_depth=3)
MODELS = {
    "default": DynamicEnsemble(),
    "knn": KNN(metric="canberra"),
    "bags, cross-fitted": DynamicEnsemble(KNORA(), Bagging(), "crossfit", neighbourhood="limited"),
    "mixed": DynamicEnsemble(
        KNORA(), RandomSubspace(3, base=[None, TREE, GaussianNB()]), "crossfit"
    ),
    "planes": DynamicEnsemble(KNORA(), RandomLinearOracle(2)),
    "clusters": DynamicEnsemble(KNORA(weighting="cluster")),
    "chance": DynamicEnsemble(desrun.OLA(selection="random")),
    "potential": DynamicEnsemble(desrun.DESCV()),
    "balanced": DynamicEnsemble(desrun.BalancedNeighbourhood(KNORA())),
    "meta": DynamicEnsemble(desrun.METADES(k=3)),
}


@pytest.mark.parametrize("name", MODELS)
def test_sparse_and_dense_tables_give_the_same_probabilities(name):
    sparse, dense = (Encoder(sparse=form).fit(X[:150]).transform(X) for form in (True, False))
    model = clone(MODELS[name]).set_params(random_state=0)
    sources = Encoder().fit(X[:150]).column_sources_
    expected = model.fit(dense[:150], Y[:150], column_sources=sources).predict_proba(dense[150:])
    assert_array_equal(model.predict_proba(sparse[150:]), expected)
    model.fit(sparse[:150], Y[:150], column_sources=sources)
    for rows in (sparse[150:], dense[150:]):
        assert_allclose(model.predict_proba(rows), expected, atol=1e-12)


@pytest.mark.parametrize("sparse", [True, False])
def test_an_invented_row_has_one_whole_category_in_each_column(sparse):
    encoder = Encoder(sparse=sparse).fit(X)
    model = KNN(resample=SMOTE(), random_state=0)
    model.fit(encoder.transform(X), X.x > 0.8, column_sources=encoder.column_sources_)
    assert (model.selection_rows_[:200] >= 0).all()
    assert (model.selection_rows_[200:] < 0).sum() > 50
    again = encoder.transform(encoder.inverse_transform(model.selection_.X))
    assert abs(again - model.selection_.X).max() < 1e-12


def test_a_pipeline_never_holds_the_dense_table():
    rows, labels = table(6000, 3000)
    model = make_pipeline(Encoder(), DynamicEnsemble(KNORA(k=7), n_jobs=1))
    model.fit(rows[:3000], labels[:3000])  # Compiling takes memory of its own.
    tracemalloc.start()
    model.fit(rows, labels).predict(rows)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * len(rows) * model[-1].n_features_in_ / 10
