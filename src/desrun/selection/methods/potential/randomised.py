"""The three systems that Woloszynski and Kurzynski (2011) build on `RRC`'s competence."""

from desrun.core.arrays import Bools, Floats, Ints
from desrun.selection.choice import ClassifierSelector
from desrun.selection.methods.potential import RRC
from desrun.selection.methods.potential.reference import chance_of_being_right
from desrun.selection.methods.potential.spread import PotentialSelector


class DCSMC(PotentialSelector, ClassifierSelector):
    """The most competent member answers. `k=None` spreads over the whole selection set."""

    def __init__(self, k: int | str | None = None) -> None:
        self.k = k

    def source(self, supports: Floats, truth: Ints, correct: Bools) -> Floats:
        return chance_of_being_right(supports, truth)


class DESCV(RRC):
    """The members that are better than chance vote, each with its competence."""

    def __init__(self, k: int | str | None = None) -> None:
        super().__init__(k, mode="hybrid", voting="hard")


class DESCS(RRC):
    """The members that are better than chance add their supports, each times its competence."""

    def __init__(self, k: int | str | None = None) -> None:
        super().__init__(k, mode="hybrid", voting="soft")
