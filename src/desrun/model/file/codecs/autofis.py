"""AutoFIS and RandomFIS."""

from desrun.fuzzy.learners.autofis import AutoFIS, RandomFIS
from desrun.fuzzy.rulebase import RuleBase
from desrun.model.file.codec import Codec
from desrun.model.file.fields import ListOf, Part, Value

CODECS = [
    Codec(AutoFIS),
    Codec(
        RandomFIS,
        members_=ListOf(Part(RuleBase)),
        sizes_=ListOf(Value(), "fusions"),
        fusions_=ListOf(Part(RuleBase), "fusions"),
        subsample_size_=Value(),
        subspace_size_=Value(),
        seed_=Value(),
    ),
]
