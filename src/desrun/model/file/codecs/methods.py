"""The selectors of the wider literature."""

from desrun import selection
from desrun.model.file.codec import Codec
from desrun.model.file.fields import (
    AnyEstimator,
    BoolArray,
    DictOf,
    FiniteArray,
    FloatArray,
    IndexArray,
    ListOf,
    Scope,
    Size,
    Unsaved,
    Value,
)
from desrun.selection import DESCS, DESCV, DOCS, GAES, METADES, SOCS, DESClustering, Stacked
from desrun.selection.methods.learning import LearningSelector
from desrun.selection.methods.potential.spread import PotentialSelector
from desrun.selection.methods.static import StaticSelector

_WITHOUT_STATE_OF_THEIR_OWN = """
    APosteriori APriori BalancedNeighbourhood DCSMC DESKL DESKNN DESMI DESP Exponential
    FIRE GDES HardnessShortcut KNOP LCA Logarithmic MCB MLA MinimumDifference OLA RRC Rank
    SingleBest StaticSelection
"""


def _check_stacked(stacked: Stacked, scope: Scope) -> None:
    present, fitted = stacked.model_
    IndexArray("present", below="classes").check(present, scope)
    inputs = scope["members"] * (1 if scope["classes"] == 2 else scope["classes"])
    if stacked.passthrough:
        inputs += scope["columns"]
    is_linear = stacked.meta_classifier is None
    (FloatArray("present", inputs + 1) if is_linear else AnyEstimator(inputs)).check(fitted, scope)


def _check_metades(metades: METADES, scope: Scope) -> None:
    always = 1 + metades.n_profiles
    if metades.meta_classifier is None:
        FloatArray(2, 1 + always + 3 * scope["depth"]).check(metades.model_, scope)
    else:
        AnyEstimator(always + 2 * scope["depth"] + 1).check(metades.model_, scope)


CODECS = [
    *(Codec(getattr(selection, name)) for name in _WITHOUT_STATE_OF_THEIR_OWN.split()),
    Codec(
        LearningSelector,
        stored_as="Learner",
        model_=Value(),
        folds_=IndexArray("rows", below="rows", optional=True),
        fold_models_=ListOf(Value()),
    ),
    Codec(StaticSelector, model_=FloatArray("members")),
    Codec(Stacked, check=_check_stacked),
    Codec(METADES, check=_check_metades, depth_=Size("depth")),
    Codec(
        DESClustering,
        model_=DictOf(
            {
                "centres": FiniteArray("clusters", "columns"),
                "scores": FloatArray("clusters", 1, "members"),
                "differences": FloatArray("clusters", 1, "members"),
            }
        ),
    ),
    Codec(PotentialSelector, ratings_=FloatArray("rows", "members", stored="sources_")),
    # Their constructors set these.
    Codec(DESCS, mode=Unsaved(), voting=Unsaved(), min_competence=Unsaved()),
    Codec(DESCV, mode=Unsaved(), voting=Unsaved(), min_competence=Unsaved()),
    Codec(GAES, weights_=FloatArray("members")),
    Codec(SOCS, teams_=BoolArray("teams", "members")),
    Codec(
        DOCS,
        teams_=BoolArray("teams", "members"),
        answered_=FloatArray("teams", "classes", optional=True, stored="said_"),
        right_=FloatArray("teams", "classes", optional=True),
    ),
]
