"""The blend, as a selector and as a classifier."""

from desrun.core.columns import Columns
from desrun.model.file.codec import Codec
from desrun.model.file.fields import (
    FiniteArray,
    FloatArray,
    LabelArray,
    ListOf,
    Part,
    Value,
)
from desrun.pools.portfolio.calibration import ScoreCalibration
from desrun.pools.portfolio.members import FittedMembers
from desrun.selection.methods.blend import Blend, BlendClassifier
from desrun.selection.methods.blend.mixture import Mixture

CODECS = [
    Codec(Mixture, weights=FiniteArray("members"), calibration=Part(ScoreCalibration)),
    Codec(Blend, model_=Part(Mixture), fold_models_=ListOf(Part(Mixture))),
    Codec(
        BlendClassifier,
        classes_=LabelArray("classes"),
        columns_=Part(Columns, shares=["columns"]),
        fitted_=Part(FittedMembers, shares=["members"]),
        mixture_=Part(Mixture),
        member_names_=ListOf(Value(), "tried"),
        weights_=FiniteArray("tried"),
        member_scores_=FloatArray("tried"),
        held_out_score_=Value(),
    ),
]
