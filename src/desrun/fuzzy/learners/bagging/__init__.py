"""Bagging of any rule learner."""

from desrun.fuzzy.learners.bagging.estimator import RuleBagging

__all__ = ["RuleBagging"]
