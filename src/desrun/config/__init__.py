"""Hydra: composing settings, checking them, and building jobs from them."""
