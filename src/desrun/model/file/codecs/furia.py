"""FURIA."""

from desrun.fuzzy.learners.furia import FURIA
from desrun.model.file.codec import Codec

CODECS = [Codec(FURIA)]
