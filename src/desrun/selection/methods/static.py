"""Selectors that choose the same members for every query."""

import warnings

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin

from desrun.core.arrays import Array, Floats, Ints
from desrun.core.errors import InputError, check_choice, check_number
from desrun.pools import Outputs
from desrun.selection.choice import ClassifierSelector, leading, share_of
from desrun.selection.methods.learning import Learner
from desrun.selection.queries import Queries
from desrun.selection.selection_set import SelectionSet
from desrun.selection.selector import CompetenceSelector


class StaticSelector(Learner, CompetenceSelector):
    """A member's competence is its score on the whole selection set."""

    scoring: str

    @property
    def needs_supports(self) -> bool:
        return super().needs_supports or self.scoring != "accuracy"

    def check_params(self) -> None:
        super().check_params()
        check_scoring(self.scoring)

    def learn(self, selection: SelectionSet) -> Floats:
        return member_scores(selection, self.scoring)

    def competence(self, queries: Queries, ks: Ints) -> Array:
        return self.consult(lambda scores, part: np.tile(scores, (len(part), 1, 1)), queries)


class SingleBest(StaticSelector, ClassifierSelector):
    """The first member with the best `scoring`, a scikit-learn scorer's name, answers."""

    def __init__(self, scoring: str = "accuracy", voting: str = "hard") -> None:
        self.scoring = scoring
        self.voting = voting


class StaticSelection(StaticSelector):
    """The `accurate_share` of the members with the best `scoring` vote."""

    def __init__(
        self, accurate_share: float = 0.5, scoring: str = "accuracy", voting: str = "hard"
    ) -> None:
        self.accurate_share = accurate_share
        self.scoring = scoring
        self.voting = voting

    def check_params(self) -> None:
        super().check_params()
        check_number("accurate_share", self.accurate_share, 0, 1, above=True)

    def choose(self, competence: Array, queries: Queries, ks: Ints) -> Array:
        return leading(competence, share_of(competence.shape[2], self.accurate_share))


def check_scoring(scoring: str) -> None:
    if scoring != "accuracy":
        from sklearn.metrics import get_scorer_names

        check_choice("scoring", scoring, get_scorer_names())


def member_scores(selection: SelectionSet, scoring: str) -> Floats:
    """Larger is better. A score that is undefined on these rows is the same for every member."""
    if scoring == "accuracy":
        accuracies: Floats = np.count_nonzero(selection.correct, axis=0) / len(selection)
        return accuracies
    from sklearn.metrics import get_scorer

    assert selection.supports is not None
    scorer, replay = get_scorer(scoring), _Replay(selection.n_classes)
    members = map(Outputs, selection.outputs.T, selection.supports.transpose(1, 0, 2))
    try:
        with warnings.catch_warnings(action="ignore"):
            scores = [scorer(replay, member, selection.y) for member in members]
    except (ValueError, IndexError) as error:
        reason = str(error).splitlines()[0]
        raise InputError(f"scoring={scoring!r} does not suit these classes: {reason}") from error
    return np.nan_to_num(scores)


class _Replay(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Lets a scorer, which expects a classifier and rows, read outputs that are already known."""

    def __init__(self, n_classes: int) -> None:
        self.n_classes = n_classes
        self.classes_ = np.arange(n_classes)

    def predict(self, outputs: Outputs) -> Ints:
        return outputs.labels

    def predict_proba(self, outputs: Outputs) -> Floats | None:
        return outputs.supports
