"""Selectors that search for good sub-ensembles, called teams."""
