"""The distances."""

from desrun.model.file.codec import Codec
from desrun.model.file.fields import FiniteArray, OneOf
from desrun.neighbors import METRICS, Metric

CODECS = [
    Codec(
        Metric,
        name=OneOf(*METRICS),
        whitening=FiniteArray("columns", "columns", optional=True),
        column_weights=FiniteArray("columns", optional=True),
        centre=FiniteArray("columns", default=None),
    )
]
