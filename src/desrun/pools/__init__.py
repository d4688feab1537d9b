"""Pools of classifiers: generating them, and adapting a user's own."""

from desrun.pools.generators import (
    Bagging,
    Boosting,
    PoolGenerator,
    RandomLinearOracle,
    RandomSubspace,
)
from desrun.pools.perceptron import CalibratedPerceptron
from desrun.pools.pool import HeldOut, Outputs, Pool, PoolData
from desrun.pools.precomputed import Precomputed, PrecomputedPool
from desrun.pools.sources import PoolSource, adopt_pool, is_ready, readable_by, train_pool

__all__ = [
    "Bagging",
    "Boosting",
    "CalibratedPerceptron",
    "HeldOut",
    "Outputs",
    "Pool",
    "PoolData",
    "PoolGenerator",
    "PoolSource",
    "Precomputed",
    "PrecomputedPool",
    "RandomLinearOracle",
    "RandomSubspace",
    "adopt_pool",
    "is_ready",
    "readable_by",
    "train_pool",
]
