"""A weak pool's outputs on rows with no equal distances, and plain ways to read them."""

import numpy as np
from sklearn.datasets import make_classification

from desrun import DynamicEnsemble, Precomputed

N_MEMBERS, N_CLASSES, N_ROWS = 10, 4, 120
_X, _Y = make_classification(
    160, 5, n_informative=4, n_redundant=0, n_classes=N_CLASSES, weights=[0.3, 0.28, 0.26],
    random_state=0,
)  # fmt: skip
_rng = np.random.default_rng(0)
_raw = _rng.random((len(_Y), N_MEMBERS, N_CLASSES)) ** 2
_raw[np.arange(len(_Y)), :, _Y] += _rng.random((len(_Y), N_MEMBERS)) * 0.5
_supports = (_raw / _raw.sum(axis=2, keepdims=True)).astype(np.float32).astype(np.float64)

X, QUERIES = _X[:N_ROWS], _X[N_ROWS:]
Y = _Y[:N_ROWS]
SUPPORTS, QUERY_SUPPORTS = _supports[:N_ROWS], _supports[N_ROWS:]
OUTPUTS, ANSWERS = SUPPORTS.argmax(axis=2), QUERY_SUPPORTS.argmax(axis=2)
CORRECT = Y[:, None] == OUTPUTS
MEMBERS = range(N_MEMBERS)


def fitted(selector, y=Y, outputs=SUPPORTS, groups=None):
    model = DynamicEnsemble(selector, Precomputed(), random_state=0, n_jobs=1)
    return model.fit(X, y, groups=groups, outputs=outputs)


def explained(selector):
    return fitted(selector).explain(QUERIES, outputs=QUERY_SUPPORTS)


def shares(selector):
    return fitted(selector).predict_proba(QUERIES, outputs=QUERY_SUPPORTS)


def nearest(point, k, rows=X, without=None):
    """Row numbers and distances."""
    distances = np.sqrt(((rows - point) ** 2).reshape(len(rows), -1).sum(axis=1))
    order = [row for row in np.argsort(distances, kind="stable") if row != without][:k]
    return np.array(order), distances[order]


def vote(answers, weights=None):
    totals = np.bincount(answers, weights, minlength=N_CLASSES)
    return totals / totals.sum()
