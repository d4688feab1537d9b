"""The columns of a training table, for methods that read them raw."""

from desrun.core.columns import Columns
from desrun.model.file.codec import Codec
from desrun.model.file.fields import ListOf, OneOf, Value

CODECS = [
    Codec(
        Columns,
        names=ListOf(Value(), "columns"),
        categories=ListOf(ListOf(Value(), optional=True), "columns"),
        named=OneOf(True, False),
    )
]
