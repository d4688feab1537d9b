"""A pool of strong classifiers of unlike kinds."""

from desrun.pools.portfolio.generator import Portfolio, PortfolioPool

__all__ = ["Portfolio", "PortfolioPool"]
