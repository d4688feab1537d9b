"""AutoFIS and RandomFIS (Samudio Legarda 2016)."""

from desrun.fuzzy.learners.autofis.estimator import AutoFIS
from desrun.fuzzy.learners.autofis.randomfis import RandomFIS

__all__ = ["AutoFIS", "RandomFIS"]
