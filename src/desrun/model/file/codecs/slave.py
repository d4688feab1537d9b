"""2SLAVE."""

from desrun.fuzzy.learners.slave import SLAVE2
from desrun.model.file.codec import Codec

CODECS = [Codec(SLAVE2)]
