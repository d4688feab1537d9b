"""FARC-HD."""

from desrun.fuzzy.learners.farc_hd import FARCHD
from desrun.model.file.codec import Codec

CODECS = [Codec(FARCHD)]
