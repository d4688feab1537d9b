"""Running the jobs of many tables: each once, in batches that share a pool, on every core."""

from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import BrokenExecutor
from dataclasses import dataclass, replace
from pathlib import Path

import joblib

from desrun.cli.progress import Bars, brief_warnings, say
from desrun.config.build import build_job
from desrun.config.compose import Composer, Request
from desrun.core.errors import InputError
from desrun.core.failures import describe
from desrun.core.parallel import thread_count
from desrun.data.catalogue import catalogue
from desrun.experiment import Session
from desrun.reproduce.plans import TablePlan, as_overrides
from desrun.reproduce.views.sheet import Point
from desrun.store import Run

JobKey = tuple[str | None, frozenset[tuple[str, str]]]
Outcomes = dict[JobKey, Run | str]
"""Each job's run, or the cause of its failure."""

_SHARING_AXES = ("method", "metric", "seed")


def job_key(plan: TablePlan, point: Point) -> JobKey:
    """Tables of one thesis differ only in their sweeps, so equal points are one job."""
    return plan.spec.get("thesis"), frozenset(point.items())


def label(point: Point) -> str:
    return " ".join(f"{key}={value}" for key, value in point.items())


@dataclass(frozen=True)
class Batch:
    """Jobs that differ only in method, metric and seed, each with the experiment that wants it."""

    shared: Point
    jobs: dict[JobKey, tuple[str, Point]]
    overrides: Sequence[str]
    folders: Sequence[Path]

    @property
    def cells(self) -> int:
        entry = catalogue()[self.shared["dataset"]]
        return sum(entry.rows) * len(entry.feature_names) * len(self.jobs)

    def requests(self, composer: Composer) -> Iterator[tuple[JobKey, Point, Request]]:
        """Composing takes as long as a small job, so the seeds of one job share it."""
        composed: dict[str, Request] = {}
        for key, (name, point) in sorted(self.jobs.items(), key=lambda job: job[1][1]["seed"]):
            unseeded = {axis: value for axis, value in point.items() if axis != "seed"}
            if label(unseeded) not in composed:
                arguments = [f"experiment={name}", *as_overrides(unseeded), *self.overrides]
                config = composer.hydra_config(arguments)
                composed[label(unseeded)] = Request.of(config, config.hydra)
            request, seed = composed[label(unseeded)], int(point["seed"])
            overrides = (*request.overrides, f"++seed={seed}")
            yield (
                key,
                point,
                replace(request, overrides=overrides, config=request.config | {"seed": seed}),
            )


def batches(
    points: Sequence[tuple[TablePlan, Point]], overrides: Sequence[str], folders: Sequence[Path]
) -> list[Batch]:
    """The largest first, so that no core is left with one at the end."""
    found: dict[frozenset[tuple[str, str]], Batch] = {}
    for plan, point in points:
        shared = {key: value for key, value in point.items() if key not in _SHARING_AXES}
        batch = found.setdefault(frozenset(shared.items()), Batch(shared, {}, overrides, folders))
        batch.jobs.setdefault(job_key(plan, point), (plan.name, point))
    return sorted(found.values(), key=lambda batch: -batch.cells)


def run_batches(work: Sequence[Batch], n_jobs: int, force: bool) -> Outcomes:
    cores, total = thread_count(n_jobs), sum(len(batch.jobs) for batch in work)
    processes = max(1, min(cores, len(work)))
    parallel = joblib.Parallel(processes, return_as="generator_unordered", batch_size=1)
    outcomes: Outcomes = {}
    try:
        for shared, finished, computed in parallel(
            joblib.delayed(_run)(batch, cores // processes, force) for batch in work
        ):
            outcomes |= finished
            news = f"{computed} folds computed" if computed else "nothing new"
            say(f"[{len(outcomes)}/{total}] {label(shared)}: {news}")
    except BrokenExecutor as error:
        raise InputError(
            "a worker was killed, perhaps for lack of memory; continue with n_jobs=1"
        ) from error
    return outcomes


def _run(batch: Batch, threads: int, force: bool) -> tuple[Point, Mapping[JobKey, Run | str], int]:
    outcomes: Outcomes = {}
    session, computed = Session(), 0
    with Composer(batch.folders) as composer, brief_warnings():
        for key, point, request in batch.requests(composer):
            try:
                job = replace(build_job(request), n_jobs=threads, force=force)
                with Bars(label(point), shown=False) as bars:
                    outcomes[key] = session.run(session.plan(job), bars)
                computed += bars.computed
            except Exception as error:
                outcomes[key] = describe(error)
                say(f"{label(point)}: FAILED: {outcomes[key]}", error=True)
    return batch.shared, outcomes, computed
