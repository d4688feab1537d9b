"""Feature selection."""

from desrun.features import CFS
from desrun.model.file.codec import Codec
from desrun.model.file.fields import BoolArray, FloatArray

CODECS = [Codec(CFS, support_=BoolArray("columns"), scores_=FloatArray("columns"))]
