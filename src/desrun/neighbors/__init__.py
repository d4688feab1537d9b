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

__all__ = [
    "METRICS",
    "Exclusion",
    "Index",
    "Metric",
    "Neighbours",
    "distance_matrix",
    "farthest",
    "search",
]
