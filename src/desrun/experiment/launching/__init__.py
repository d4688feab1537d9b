"""Sending jobs to other processes or to a cluster, in packs that share work."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from typing import Any

from desrun.experiment.launching.packs import Pending, Returned, sharing_key
from desrun.experiment.session import Observer

__all__ = ["Launcher", "Pending", "launch", "sharing_key"]


@dataclass(frozen=True)
class Launcher:
    """Where jobs run.

    Attributes
    ----------
    kind : {"joblib", "local", "slurm"}
        Processes on this machine; or submitit, on this machine or through SLURM.
    options : dict
        The launcher's own settings, as in Hydra's plugin of that name.
    folder : Path
        Where submitit's logs go.
    """

    kind: str
    options: dict[str, Any] = field(default_factory=dict)
    folder: Path = Path()


def launch(
    pending: Sequence[Pending], launcher: Launcher, observer: Observer
) -> Iterator[Returned]:
    """Yield each job's result as it arrives."""
    backend = import_module(f"{__name__}.{'processes' if launcher.kind == 'joblib' else 'cluster'}")
    yield from backend.launch(pending, launcher, observer)
