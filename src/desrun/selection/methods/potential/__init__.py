"""Selectors that rate members by their supports, and spread the ratings by a Gaussian potential."""

from desrun.selection.methods.potential.measures import (
    DESKL,
    RRC,
    Exponential,
    Logarithmic,
    MinimumDifference,
)

__all__ = ["DESKL", "RRC", "Exponential", "Logarithmic", "MinimumDifference"]
