"""FH-GBML."""

from desrun.fuzzy.learners.fh_gbml import FHGBML
from desrun.model.file.codec import Codec

CODECS = [Codec(FHGBML)]
