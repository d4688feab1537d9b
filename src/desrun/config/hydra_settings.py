"""Hydra's own settings: those that desrun honours, and the reason for refusing each other."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from hydra.core.hydra_config import HydraConfig
from omegaconf import DictConfig, OmegaConf

from desrun.core.errors import InputError

SWEEPER_REFUSED = (
    "hydra/sweeper cannot be changed: a sweeper would choose settings by their test scores. "
    "search= tunes them inside each fold"
)
_OWN_FOLDERS = "each run has its own folder under results_dir, so set that"
_OWN_PRINTING = "desrun does its own printing"
# Each key, the value that it must keep, and why.
_FIXED: dict[str, tuple[Any, str]] = {
    "run.dir": ("${results_dir}", _OWN_FOLDERS),
    "sweep.subdir": ("", _OWN_FOLDERS),
    "output_subdir": (None, "each run's folder has its config.yaml"),
    "job.chdir": (False, "jobs share a process, and so a working folder"),
    "job.env_set": ({}, "jobs share a process, so set variables in the shell"),
    "callbacks": ({}, "jobs do not run through Hydra; call desrun.evaluate from your own script"),
    "sweeper.max_batch_size": (None, "jobs are packed by what they share; n_jobs limits them"),
    "verbose": (False, _OWN_PRINTING),
    "job_logging.root": (None, _OWN_PRINTING),
    "hydra_logging.root": (None, _OWN_PRINTING),
}
_LAUNCHERS = {"Basic": None, "Joblib": "joblib", "Local": "local", "Slurm": "slurm"}
_LOGS = "${results_dir}/.launcher"
# joblib options that only make sense for other backends, or for one task a job.
_JOBLIB_FIXED = {"backend": None, "prefer": "processes", "require": None}


def check_hydra_settings(hydra: DictConfig) -> None:
    """Refuse a setting of Hydra's that would have no effect."""
    written: Any = OmegaConf.to_container(hydra)
    if not written["sweeper"]["_target_"].endswith(".BasicSweeper"):
        raise InputError(SWEEPER_REFUSED)
    fixed = dict(_FIXED)
    if _launcher_kind(hydra) in (None, "joblib"):
        fixed["sweep.dir"] = (_LOGS, _OWN_FOLDERS)
    if _launcher_kind(hydra) == "joblib":
        fixed |= {
            f"launcher.{key}": (value, "jobs need processes")
            for key, value in _JOBLIB_FIXED.items()
        }
    for key, (expected, reason) in fixed.items():
        value = written
        for part in key.split("."):
            value = (value or {}).get(part)
        if value != expected:
            raise InputError(f"hydra.{key.removesuffix('.root')} cannot be set: {reason}")


def launcher_settings(
    hydra: DictConfig, results_dir: Path
) -> tuple[str, dict[str, Any], Path] | None:
    """The arguments of `Launcher`, or None if jobs are to run in this process."""
    if (kind := _launcher_kind(hydra)) is None:
        return None
    written: Any = OmegaConf.to_container(hydra)
    own = {"_target_", *_JOBLIB_FIXED}
    if "${hydra.sweep.dir}" in written["launcher"].get("submitit_folder", ""):
        own.add("submitit_folder")
    launcher: Any = OmegaConf.to_container(hydra.launcher)
    options = {key: hydra.launcher[key] for key in launcher if key not in own}
    options = OmegaConf.to_container(OmegaConf.create(options), resolve=True)  # type: ignore[assignment]
    if kind == "joblib":
        options = {
            key: _number(value) for key, value in options.items() if value not in (None, "auto")
        }
    logs = results_dir / ".launcher" if written["sweep"]["dir"] == _LOGS else Path(hydra.sweep.dir)
    return kind, options, logs.expanduser()


@contextmanager
def resolving_with(hydra: DictConfig) -> Iterator[None]:
    """Let `${hydra:runtime.cwd}` and its like resolve, without disturbing a user's Hydra app."""
    holder = HydraConfig.instance()
    before, holder.cfg = holder.cfg, hydra._get_parent()  # type: ignore[assignment]
    try:
        yield
    finally:
        holder.cfg = before


def _launcher_kind(hydra: DictConfig) -> str | None:
    name = hydra.launcher._target_.rpartition(".")[2].removesuffix("Launcher")
    if name not in _LAUNCHERS:
        raise InputError(
            f"the {name} launcher is not supported; use hydra/launcher=joblib or slurm"
        )
    return _LAUNCHERS[name]


def _number(value: Any) -> Any:
    """The plugin declares some of joblib's numbers as text."""
    return int(value) if isinstance(value, str) and value.isdigit() else value
