"""SGERD."""

from desrun.fuzzy.learners.sgerd import SGERD
from desrun.model.file.codec import Codec

CODECS = [Codec(SGERD)]
