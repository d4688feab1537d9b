"""The encoder of mixed columns."""

from desrun.data import Encoder
from desrun.model.file.codec import Codec
from desrun.model.file.fields import BoolArray, FloatArray, IndexArray, ListOf, OneOf, Value

CODECS = [
    Codec(
        Encoder,
        columns_=ListOf(Value(), "columns"),
        categories_=ListOf(ListOf(Value(), optional=True), "columns"),
        column_sources_=IndexArray(None, below="columns"),
        medians_=FloatArray("numeric columns"),
        empty_=BoolArray("numeric columns"),
        minima_=FloatArray("numeric columns"),
        ranges_=FloatArray("numeric columns"),
        sparse_=OneOf(True, False, default=False),
    )
]
