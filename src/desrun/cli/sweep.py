"""Running requests: one, with a full summary, or many, whose failures do not stop the rest."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from desrun.cli.progress import Bars, brief_warnings, say
from desrun.cli.summary import headline, summary
from desrun.config.build import build_job
from desrun.config.compose import Composer, Request
from desrun.config.overrides import key_of
from desrun.core.errors import InputError
from desrun.core.failures import describe
from desrun.experiment import Job, Plan, Session
from desrun.store import Run


def run_requests(requests: Sequence[Request], composer: Composer) -> bool:
    """Returns whether every job succeeded."""
    with brief_warnings():
        if len(requests) == 1 and requests[0].launcher == "basic":
            _run_one(requests[0])
            return True
        return _Sweep(requests).run(composer)


def _run_one(request: Request) -> None:
    session = Session()
    plan = session.plan(build_job(request))
    say("\n".join(plan.dataset.describe()))
    with Bars(plan.settings["method"]) as bars:
        run = session.run(plan, bars)
    say(summary(run, bars.computed))


def in_sharing_order(requests: Sequence[Request]) -> list[Request]:
    """The same requests, with those that share data, folds and pool next to each other."""
    ranks: dict[str, int] = {}

    def place(request: Request) -> list[int]:
        keys = ("dataset", "protocol", "seed", "scaling", "selection_set", "pool", "metric")
        return [ranks.setdefault(f"{key}{request.config[key]}", len(ranks)) for key in keys]

    return sorted(requests, key=place)


def _labeller(requests: Sequence[Request]) -> Callable[[Request], str]:
    """Names a job by the overrides in which it differs from others."""
    common = set.intersection(*(set(request.overrides) for request in requests))

    def label(request: Request) -> str:
        own = [each for each in request.overrides if each not in common]
        named = own or [each for each in request.overrides if key_of(each) == "method"]
        return " ".join(each.lstrip("+") for each in named) or "the job"

    return label


class _Sweep:
    def __init__(self, requests: Sequence[Request]) -> None:
        self.requests = in_sharing_order(requests)
        self.label = _labeller(requests)
        self.session = Session()
        self.failures: list[str] = []
        self.done = 0
        self.stored = 0
        self.quiet = False

    def run(self, composer: Composer) -> bool:
        jobs = self._build()
        pending = []
        for request, plan in self._plans(jobs):
            with self._reporting_failure(request):
                if not plan.job.force and (run := plan.finished()):
                    self.stored += 1
                    self._succeed(request, run, " (stored)")
                elif request.launcher != "basic":
                    pending.append((request, None if plan.job.force else plan.path))
                else:
                    label = f"[{self.done + 1}/{len(self.requests)}] {self.label(request)}"
                    with Bars(label, shown=sys.stderr.isatty()) as bars:
                        run = self.session.run(plan, bars)
                    self._succeed(request, run)
        if pending:
            self._launch(pending, composer)

        folders = ", ".join(dict.fromkeys(str(job.results_dir) for _, job in jobs))
        succeeded = self.done - len(self.failures)
        say(f"{succeeded} of {self.done} jobs finished ({self.stored} were already stored)")
        if succeeded:
            say(f"Results: {folders} (compare them with desrun report)")
        if self.failures:
            say("\n  ".join([f"desrun: {len(self.failures)} failed:", *self.failures]), error=True)
        return not self.failures

    def _build(self) -> list[tuple[Request, Job]]:
        """Bad settings show before any work starts. If no job is left, they are the only news."""
        jobs, errors = [], []
        for request in self.requests:
            try:
                jobs.append((request, build_job(request)))
            except InputError as error:
                errors.append((request, error))
        if not jobs and len({str(error) for _, error in errors}) == 1:
            raise errors[0][1]
        for request, cause in errors:
            self._fail(request, describe(cause))
        return jobs

    def _plans(self, jobs: list[tuple[Request, Job]]) -> Iterator[tuple[Request, Plan]]:
        seen: set[Path] = set()
        described = None
        for request, job in jobs:
            with self._reporting_failure(request):
                plan = self.session.plan(job)
                if plan.dataset.checksum != described:
                    described = plan.dataset.checksum
                    say("\n".join(plan.dataset.describe()))
                if plan.path in seen:
                    self._count(request, "the same run as an earlier job")
                else:
                    seen.add(plan.path)
                    yield request, plan

    def _launch(self, pending: list[tuple[Request, Path | None]], composer: Composer) -> None:
        from desrun.config.launchers import launch  # Not at the top: most sweeps use none.

        requests = [request for request, _ in pending]
        self.quiet = requests[0].launcher == "joblib"  # Its workers print to this terminal.
        outcomes = launch(requests, composer, self.label)
        for (request, path), outcome in zip(pending, outcomes, strict=True):
            # One killed worker fails its whole batch, in which other jobs may have finished.
            run = outcome if isinstance(outcome, Run) else path and Run.inspect(path)
            if run and run.complete:
                self._succeed(request, run)
            else:
                self._fail(request, str(outcome))

    @contextmanager
    def _reporting_failure(self, request: Request) -> Iterator[None]:
        try:
            yield
        except BrokenPipeError:
            raise
        except (Exception, SystemExit) as error:
            self._fail(request, describe(error))

    def _succeed(self, request: Request, run: Run, note: str = "") -> None:
        self._count(request, headline(run) + note)

    def _fail(self, request: Request, cause: str) -> None:
        self.failures.append(f"{self.label(request)}: {cause}")
        self._count(request, f"FAILED: {cause}", error=True)

    def _count(self, request: Request, news: str, error: bool = False) -> None:
        self.done += 1
        if not self.quiet:
            say(f"[{self.done}/{len(self.requests)}] {self.label(request)}: {news}", error)
