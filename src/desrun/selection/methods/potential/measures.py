"""Five ways to rate a member at a labelled row, with DESlib's formulas and cutoffs."""

import numpy as np
from scipy.special import entr

from desrun.core.arrays import Bools, Floats, Ints
from desrun.core.errors import check_choice, check_number
from desrun.selection.choice import EnsembleSelector
from desrun.selection.methods.potential.reference import chance_of_being_right
from desrun.selection.methods.potential.spread import PotentialSelector
from desrun.selection.queries import Queries

# Supports are float32, and a member that is exactly at the cutoff must not pass it by rounding.
_ROUNDING = 1e-6


class PotentialEnsemble(PotentialSelector, EnsembleSelector):
    """The members whose competence is above `min_competence` vote.

    k
        How many of the nearest rows count; None is all of the selection set.
    min_competence
        None is the method's own: 1 / classes for `RRC` and `Logarithmic`, and 0 for the others.
    """

    cutoff_is_chance = False

    def __init__(
        self,
        k: int | str | None = None,
        mode: str = "selection",
        voting: str = "hard",
        min_competence: float | None = None,
    ) -> None:
        self.k = k
        self.mode = mode
        self.voting = voting
        self.min_competence = min_competence

    def check_params(self) -> None:
        super().check_params()
        check_number("min_competence", self.min_competence, -1, 2, also=(None,))

    def cutoff(self, queries: Queries) -> float:
        own = super().cutoff(queries) if self.cutoff_is_chance else 0.0
        return (own if self.min_competence is None else self.min_competence) + _ROUNDING


class RRC(PotentialEnsemble):
    """The chance that a randomised reference classifier with the member's supports is right.

    Woloszynski and Kurzynski (2011).
    """

    cutoff_is_chance = True

    def source(self, supports: Floats, truth: Ints, correct: Bools) -> Floats:
        return chance_of_being_right(supports, truth)


class DESKL(PotentialEnsemble):
    """By the supports' entropy H, scaled to [0, 1] (Woloszynski et al. 2012).

    formula
        "deslib": H + 1 if the member is right, else H - 1. "divergence": the supports' scaled
        Kullback-Leibler divergence from a guess, 1 - H, negated if the member is wrong. They
        differ on right answers, where the first rates a doubtful member above a sure one.
    """

    def __init__(
        self,
        k: int | str | None = None,
        mode: str = "selection",
        voting: str = "hard",
        min_competence: float | None = None,
        formula: str = "deslib",
    ) -> None:
        super().__init__(k, mode, voting, min_competence)
        self.formula = formula

    def check_params(self) -> None:
        super().check_params()
        check_choice("formula", self.formula, ("deslib", "divergence"))

    def source(self, supports: Floats, truth: Ints, correct: Bools) -> Floats:
        entropy = entr(supports).sum(axis=2, dtype=np.float64) / np.log(_n_classes(supports))
        if_right = 1 + entropy if self.formula == "deslib" else 1 - entropy
        rating: Floats = np.where(correct, if_right, entropy - 1)
        return rating


class MinimumDifference(PotentialEnsemble):
    """The true class's support less the largest other (Antosik and Kurzynski 2011)."""

    def source(self, supports: Floats, truth: Ints, correct: Bools) -> Floats:
        # Classes first, as numpy is slow to reduce a short last axis.
        others = supports.transpose(2, 0, 1).copy()
        others[truth, np.arange(len(truth))] = 0
        difference: Floats = _true_support(supports, truth) - others.max(axis=0)
        return difference


class Exponential(PotentialEnsemble):
    """1 - 2^(1 - (C - 1) s / (1 - s)), for support s of the true class among C.

    Antosik and Kurzynski (2011).
    """

    def source(self, supports: Floats, truth: Ints, correct: Bools) -> Floats:
        support = _true_support(supports, truth)
        with np.errstate(divide="ignore"):
            odds = support / (1 - support)
        rating: Floats = 1 - np.exp2(1 - (_n_classes(supports) - 1) * odds)
        return rating


class Logarithmic(PotentialEnsemble):
    """2 s^(log 2 / log C) - 1, for support s of the true class among C.

    Antosik and Kurzynski (2011).
    """

    cutoff_is_chance = True

    def source(self, supports: Floats, truth: Ints, correct: Bools) -> Floats:
        power = 1 / np.log2(_n_classes(supports))
        rating: Floats = 2 * _true_support(supports, truth) ** power - 1
        return rating


def _true_support(supports: Floats, truth: Ints) -> Floats:
    support: Floats = supports[np.arange(len(truth)), :, truth].astype(np.float64).clip(0, 1)
    return support


def _n_classes(supports: Floats) -> int:
    """One class counts as two, which keeps the formulas finite."""
    return max(2, int(supports.shape[2]))
