"""Choosing columns before a classifier is fitted."""

from desrun.features.cfs import CFS

__all__ = ["CFS"]
