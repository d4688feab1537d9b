"""Running jobs one after another, sharing what they have in common."""

from functools import cache

from desrun.core.memo import Memo
from desrun.core.parallel import limited_threads
from desrun.data import Dataset
from desrun.experiment.compiling import CompileFreeClock
from desrun.experiment.fold import run_fold
from desrun.experiment.job import Job, Source
from desrun.experiment.plan import Plan
from desrun.store import Run

_SHARED_BYTES = 512 * 2**20
clock = cache(CompileFreeClock)


class Observer:
    """Is told how a job is going. This one says nothing."""

    def waiting(self) -> None:
        """Another process is working on the same run."""

    def compiling(self) -> None:
        """A kernel is being compiled."""

    def folds(self, done: int, total: int) -> None:
        """Called before the first fold that is computed, and after each."""

    def fitting(self, done: int, total: int) -> None:
        """Steps of one fit, for the estimators that report them."""


class Session:
    """Keeps the latest dataset, and a bounded store of the arrays that jobs can share."""

    def __init__(self) -> None:
        self._memo = Memo(_SHARED_BYTES, clock())
        self._latest: tuple[tuple[Source, bool], Dataset] | None = None

    def plan(self, job: Job) -> Plan:
        """Read the job's data. Nothing is fitted or written."""
        own_folds = job.protocol is not None and not job.protocol.predefined
        wanted = (job.source, own_folds and job.source.path is not None)
        if self._latest is None or self._latest[0] != wanted:
            self._latest = None  # Let go of one dataset before reading the next.
            with limited_threads(job.n_jobs):
                self._latest = (wanted, job.source.load(alone=wanted[1]))
        return Plan(job, self._latest[1])

    def run(self, plan: Plan, observer: Observer | None = None) -> Run:
        """Compute and store the folds that are not stored yet; with `job.force`, all of them."""
        if not plan.job.force and (run := plan.finished()):
            return run
        observer = observer or Observer()
        clock().on_compile = observer.compiling
        writer = plan.writer()
        with (
            writer.locked(lambda _: not plan.job.force, observer.waiting),
            limited_threads(plan.job.n_jobs),
        ):
            observer.folds(writer.finished, len(plan.folds))
            for fold in range(writer.finished, len(plan.folds)):
                writer.add(run_fold(plan, fold, self._memo, observer.fitting))
                observer.folds(fold + 1, len(plan.folds))
            return Run.open(plan.path)
