"""Ishibuchi's grid classifier."""

from desrun.fuzzy.learners.ishibuchi import Ishibuchi
from desrun.model.file.codec import Codec

CODECS = [Codec(Ishibuchi)]
