"""Codecs of the steps around a classifier: chosen columns, searches, calibrations and decisions."""

from desrun.model.calibration import CALIBRATIONS, Calibration
from desrun.model.decision import Decider
from desrun.model.file.codec import Codec
from desrun.model.file.fields import (
    AnyEstimator,
    FiniteArray,
    IndexArray,
    LabelArray,
    ListOf,
    OneOf,
    Part,
    Value,
)
from desrun.model.search import InnerSearch
from desrun.model.steps import Prepared

CODECS = [
    Codec(
        Prepared,
        classes_=LabelArray("classes"),
        kept_=IndexArray("kept", below=None, optional=True),  # NumPy checks these positions.
        estimator_=AnyEstimator(),
    ),
    Codec(
        InnerSearch, classes_=LabelArray("classes"), best_params_=Value(), estimator_=AnyEstimator()
    ),
    Codec(
        Calibration, kind=OneOf(*CALIBRATIONS), curves=ListOf(FiniteArray(None, None), "classes")
    ),
    Codec(
        Decider,
        classes_=LabelArray("classes"),
        offsets_=FiniteArray("classes"),
        threshold_=Value(optional=True),
        calibration_=Part(Calibration, optional=True),
        estimator_=AnyEstimator(),
    ),
]
