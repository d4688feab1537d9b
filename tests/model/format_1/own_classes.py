"""A user's own subclasses, which two of the stored models need."""

import numpy as np

from desrun import KNORA, Bagging


class Damped(KNORA):
    def __init__(self, k=3, weighting="recall", damping=0.5):
        super().__init__("union", k, weighting)
        self.damping = damping

    def fit(self, selection):
        super().fit(selection)
        self.overall = selection.correct.mean(axis=0)

    def competence(self, queries, ks):
        return super().competence(queries, ks) + self.damping * self.overall


class FirstRows(Bagging):
    def draw(self, training, rng):
        return training.rows[: rng.integers(10, 20)], np.arange(training.X.shape[1])
