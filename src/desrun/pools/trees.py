"""scikit-learn's decision trees as plain arrays: quicker to walk, and the same in every version."""

from functools import cached_property
from typing import Any

import numpy as np

from desrun.core.arrays import Array, Floats, Ints, kernel

_ROWS_IN_STEP = 16


def flattened(classifier: Any) -> Any:
    """A fitted tree or forest as a `FlatTree` or `FlatForest`; anything else as it is."""
    # By module: a subclass may predict otherwise, and these modules are slow to import.
    module = type(classifier).__module__
    if not hasattr(classifier, "classes_") or getattr(classifier, "n_outputs_", 0) != 1:
        return classifier
    if getattr(classifier, "categorical_features", None) is not None and np.any(
        getattr(classifier, "is_categorical_", True)
    ):
        return classifier  # Its splits are not all thresholds.
    if module.startswith("sklearn.tree."):
        return FlatTree(classifier)
    return FlatForest(classifier) if module == "sklearn.ensemble._forest" else classifier


class FlatTree:
    """A leaf leads to itself, so that many rows can walk in step without branches."""

    def __init__(self, classifier: Any) -> None:
        tree = classifier.tree_
        is_leaf = tree.children_left < 0
        children = np.column_stack([tree.children_left, tree.children_right])
        children[is_leaf] = np.flatnonzero(is_leaf)[:, None]
        self.children = children.astype(np.uint32)
        self.columns = np.where(is_leaf, 0, tree.feature)
        self.thresholds = np.array(tree.threshold)
        self.shares: Floats = tree.value[:, 0]
        self.classes_: Array = classifier.classes_

    @cached_property
    def winners(self) -> Ints:
        return np.asarray(self.shares.argmax(axis=1))

    def leaves(self, X: Floats, features: Ints | None = None) -> Ints:
        """`features` are the columns of X that the tree was trained on, if not all."""
        columns = self.columns if features is None else features[self.columns]
        leaves = np.empty(len(X), np.uint32)
        _walk(X, self.children, columns.astype(np.uint32), self.thresholds, leaves)
        return leaves

    def predict_proba(self, X: Floats) -> Floats:
        return self.shares[self.leaves(X)]

    def predict(self, X: Floats) -> Array:
        return self.classes_[self.winners[self.leaves(X)]]


class FlatForest:
    def __init__(self, forest: Any) -> None:
        self.trees = [FlatTree(tree) for tree in forest.estimators_]
        self.classes_: Array = forest.classes_

    def predict_proba(self, X: Floats) -> Floats:
        X = np.require(X, np.float64, ["C_CONTIGUOUS", "WRITEABLE"])
        total = np.zeros((len(X), len(self.classes_)))
        for tree in self.trees:
            total += tree.predict_proba(X)
        return total / len(self.trees)

    def predict(self, X: Floats) -> Array:
        return np.asarray(self.classes_[self.predict_proba(X).argmax(axis=1)])


@kernel()
def _walk(X: Floats, children: Ints, columns: Ints, thresholds: Floats, nodes: Ints) -> None:
    nodes.fill(0)
    for first in range(0, len(X), _ROWS_IN_STEP):
        rows, at = X[first : first + _ROWS_IN_STEP], nodes[first : first + _ROWS_IN_STEP]
        moved = True
        while moved:
            moved = False
            for row in range(len(at)):
                node = at[row]
                # scikit-learn compares in float32.
                goes_right = np.float32(rows[row, columns[node]]) > thresholds[node]
                at[row] = children[node, np.uint32(goes_right)]
                moved |= at[row] != node
