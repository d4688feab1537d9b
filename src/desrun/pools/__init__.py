"""Pools of classifiers: generating them, and adapting a user's own."""

from desrun.pools.generators import (
    Bagging,
    Boosting,
    PoolGenerator,
    RandomLinearOracle,
    RandomSubspace,
)
from desrun.pools.pool import HeldOut, Outputs, Pool, PoolData
from desrun.pools.precomputed import Precomputed, PrecomputedPool
from desrun.pools.sources import adopt_pool, is_ready, train_pool

__all__ = [
    "Bagging",
    "Boosting",
    "HeldOut",
    "Outputs",
    "Pool",
    "PoolData",
    "PoolGenerator",
    "Precomputed",
    "PrecomputedPool",
    "RandomLinearOracle",
    "RandomSubspace",
    "adopt_pool",
    "is_ready",
    "train_pool",
]
