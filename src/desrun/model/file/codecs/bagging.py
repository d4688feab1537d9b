"""Bagged rule learners."""

from desrun.fuzzy.learners.bagging import RuleBagging
from desrun.model.file.codec import Codec

CODECS = [Codec(RuleBagging)]
