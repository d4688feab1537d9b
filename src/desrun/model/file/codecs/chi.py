"""Chi's grid classifier."""

from desrun.fuzzy.learners.chi import Chi
from desrun.model.file.codec import Codec

CODECS = [Codec(Chi)]
