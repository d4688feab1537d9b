"""Exact nearest neighbours."""

from desrun.neighbors.metrics import METRICS, Metric
from desrun.neighbors.search import (
    Exclusion,
    Index,
    Neighbours,
    distance_matrix,
    farthest,
    search,
)
from desrun.neighbors.tree import NO_BAGS, Bags

__all__ = [
    "METRICS",
    "NO_BAGS",
    "Bags",
    "Exclusion",
    "Index",
    "Metric",
    "Neighbours",
    "distance_matrix",
    "farthest",
    "search",
]
