"""Handing a sweep's jobs to one of Hydra's launchers: joblib, or submitit."""

import shutil
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

from hydra._internal.callbacks import Callbacks  # HydraContext needs one; it has no public name.
from hydra.core.global_hydra import GlobalHydra
from hydra.core.hydra_config import HydraConfig
from hydra.core.plugins import Plugins
from hydra.plugins.launcher import Launcher
from hydra.types import HydraContext
from omegaconf import DictConfig

from desrun.cli.progress import Bars, brief_warnings, say
from desrun.cli.summary import headline
from desrun.config.build import build_job
from desrun.config.compose import Composer, Request
from desrun.core.failures import describe
from desrun.core.parallel import chunks, thread_count
from desrun.experiment import Session
from desrun.store import Run


def launch(
    requests: Sequence[Request], composer: Composer, label: Callable[[Request], str]
) -> list[Run | str]:
    """For each request, its stored run or the cause of its failure."""
    first = requests[0]
    config = composer.hydra_config([*first.hydra_overrides, *first.overrides])
    cores = thread_count(first.config["n_jobs"])
    at_once, threads = len(requests), first.config["n_jobs"]
    if first.launcher == "joblib":
        processes = min(cores, thread_count(config.hydra.launcher.n_jobs), len(requests))
        config.hydra.launcher.n_jobs, threads = processes, cores // processes
    elif first.launcher == "local":  # submitit starts all that it is given at once.
        at_once = min(cores, len(requests))
        threads = cores // at_once
    elif threads < 0:
        threads = config.hydra.launcher.get("cpus_per_task") or threads

    parent = Path(config.hydra.sweep.dir).expanduser()
    parent.mkdir(parents=True, exist_ok=True)
    logs = Path(tempfile.mkdtemp(prefix="sweep-", dir=parent)).resolve()
    config.hydra.sweep.dir = str(logs)
    launcher = Plugins.instance().instantiate_launcher(
        hydra_context=HydraContext(GlobalHydra.instance().config_loader(), Callbacks(config)),
        task_function=_Task(logs.name, threads, label),
        config=config,
    )
    say(f"Launching {len(requests)} jobs" + f"; logs: {logs}" * (first.launcher != "joblib"))
    try:
        parts = chunks(len(requests), at_once)
        return [each for part in parts for each in _batch(launcher, requests[part], part.start)]
    finally:
        if first.launcher == "joblib":
            shutil.rmtree(logs)


def _batch(launcher: Launcher, requests: Sequence[Request], start: int) -> list[Run | str]:
    try:
        returns = launcher.launch([request.overrides for request in requests], start)
    except (Exception, SystemExit) as error:  # A worker was killed, or the queue refused the jobs.
        return [f"no result before the launcher stopped: {describe(error)}"] * len(requests)
    return [each.return_value for each in returns]


@lru_cache(maxsize=1)
def _session(sweep: str) -> Session:
    """A worker's jobs share a session for as long as they belong to one sweep."""
    return Session()


@dataclass(frozen=True)
class _Task:
    """What a worker runs. It never raises: Hydra would show only a sweep's first failure."""

    sweep: str
    threads: int
    label: Callable[[Request], str]

    def __call__(self, config: DictConfig) -> Run | str:
        name = "a job"
        try:
            request = Request.of(config, HydraConfig.get())
            name, session = self.label(request), _session(self.sweep)
            with brief_warnings(), Bars(name, shown=False) as bars:
                job = replace(build_job(request), n_jobs=self.threads)
                run = session.run(session.plan(job), bars)
        except Exception as error:  # Not SystemExit: that is how submitit leaves to be requeued.
            cause = describe(error)
            say(f"{name}: FAILED: {cause}", error=True)
            return cause
        say(f"{name}: {headline(run)}")
        return run
