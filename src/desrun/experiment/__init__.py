"""Running a method on the folds of a dataset, and storing what it scored."""

from desrun.experiment.job import Job, Method, Source
from desrun.experiment.plan import Plan
from desrun.experiment.protocols import Protocol
from desrun.experiment.session import Observer, Session

__all__ = [
    "Job",
    "Method",
    "Observer",
    "Plan",
    "Protocol",
    "Session",
    "Source",
]
