"""Running a method on the folds of a dataset, and storing what it scored."""

from desrun.experiment.executor import execute
from desrun.experiment.job import Job, Method
from desrun.experiment.launching import Launcher
from desrun.experiment.plan import Plan
from desrun.experiment.protocols import Protocol
from desrun.experiment.session import JobResult, Observer, Session
from desrun.experiment.source import DataSource, InMemory

__all__ = [
    "DataSource",
    "InMemory",
    "Job",
    "JobResult",
    "Launcher",
    "Method",
    "Observer",
    "Plan",
    "Protocol",
    "Session",
    "execute",
]
