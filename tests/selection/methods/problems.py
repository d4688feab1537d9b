"""Small random problems whose members are known by their outputs."""

from typing import NamedTuple

import numpy as np

from desrun import DynamicEnsemble, Precomputed


class Rows(NamedTuple):
    X: np.ndarray
    y: np.ndarray
    supports: np.ndarray

    @property
    def answers(self):
        return self.supports.argmax(axis=2)


def problem(seed=0, n_rows=60, n_queries=25, n_members=6, n_classes=3):
    """A selection set and queries. Each member is skilled on its own side of a hyperplane."""
    rng = np.random.default_rng(seed)
    size = n_rows + n_queries
    X, y = rng.normal(size=(size, 3)), np.arange(size) % n_classes
    skill = (X @ rng.normal(size=(3, n_members)) > 0) * 2.0 - 0.8
    logits = rng.normal(size=(size, n_members, n_classes))
    logits[np.arange(size), :, y] += skill
    supports = (np.exp(logits) / np.exp(logits).sum(axis=2, keepdims=True)).astype(np.float32)
    parts = slice(n_rows), slice(n_rows, None)
    return [Rows(X[part], y[part], supports[part]) for part in parts]


def fitted(selector, rows, groups=None, **options):
    model = DynamicEnsemble(selector, Precomputed(), random_state=0, n_jobs=1, **options)
    return model.fit(rows.X, rows.y, groups=groups, outputs=rows.supports)


def explained(model, rows, column):
    return np.array(model.explain(rows.X, rows.supports)[column].tolist())


def nearest_first(X, query):
    return np.argsort(((X - query) ** 2).sum(axis=1), kind="stable")
