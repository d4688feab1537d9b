"""CompactFIS."""

from desrun.fuzzy.learners.compact import CompactFIS
from desrun.model.file.codec import Codec

CODECS = [Codec(CompactFIS)]
