"""C4.5."""

from desrun.fuzzy.learners.c45 import C45
from desrun.model.file.codec import Codec

CODECS = [Codec(C45)]
