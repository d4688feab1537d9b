"""GAES and GDES (Xiao and He): weighing members by the group method of data handling."""

import numpy as np

from desrun.core.arrays import Array, Floats, Ints
from desrun.core.errors import check_number
from desrun.core.splitting import stratified_parts
from desrun.selection.methods.gmdh.layers import member_weights
from desrun.selection.queries import Queries
from desrun.selection.selection_set import SelectionSet
from desrun.selection.selector import CompetenceSelector


class _GMDH(CompetenceSelector):
    def __init__(self, width: int = 8, max_layers: int = 10) -> None:
        self.width = width
        self.max_layers = max_layers

    def check_params(self) -> None:
        super().check_params()
        check_number("width", self.width, 2, 1000, whole=True)
        check_number("max_layers", self.max_layers, 1, 1000, whole=True)

    def choose(self, competence: Array, queries: Queries, ks: Ints) -> Array:
        weights: Floats = np.maximum(competence, 0)
        return weights


class GAES(_GMDH):
    """One set of weights for all queries, fitted on half of the selection set, checked on the rest.

    Each layer fits every pair of the models below it by least squares, and passes on the `width`
    with the least error on the checking rows, until that error stops falling.

    After `fit`, `weights_` has each member's weight.
    """

    def fit(self, selection: SelectionSet) -> None:
        rng = np.random.default_rng(selection.seed)
        halves = stratified_parts(selection.y, 2, rng, selection.groups)
        self.weights_ = member_weights(
            selection.outputs[None], selection.y[None], halves, np.array([len(selection)]),
            self.width, self.max_layers,
        )[0, 0]  # fmt: skip

    def competence(self, queries: Queries, ks: Ints) -> Array:
        return np.tile(self.weights_, (len(queries), 1, 1))


class GDES(_GMDH):
    """`GAES` for each query, on its k neighbours: the 1st, 3rd... fit, and the others check."""

    def __init__(self, k: int | str = "auto", width: int = 8, max_layers: int = 10) -> None:
        super().__init__(width, max_layers)
        self.k = k

    def competence(self, queries: Queries, ks: Ints) -> Array:
        halves = np.arange(ks[-1]) % 2
        return member_weights(
            queries.outputs, queries.labels, halves, ks, self.width, self.max_layers
        )
