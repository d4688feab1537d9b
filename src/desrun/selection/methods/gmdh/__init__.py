"""Selectors that weigh members by the group method of data handling."""
