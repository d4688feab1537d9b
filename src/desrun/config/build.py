"""From a resolved configuration to the runner's `Job`, with its estimator built and checked."""

from collections.abc import Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any

from sklearn.base import is_regressor

import desrun
from desrun.config.compose import Request
from desrun.config.schemas import CatalogueDataset
from desrun.config.targets import SELECTION_SETTINGS, build_target, flat_settings
from desrun.core.errors import InputError
from desrun.experiment import Job, Method, Protocol, Source


def build_job(request: Request) -> Job:
    config = request.config
    return Job(
        source=_source(config),
        method=_method(config, request.folders),
        protocol=Protocol(**config["protocol"]) if config["protocol"] else None,
        seed=config["seed"],
        scaling=config["scaling"],
        results_dir=Path(config["results_dir"]).expanduser(),
        n_jobs=config["n_jobs"],
        force=config["force"],
        config=config,
        from_dataset=request.from_dataset,
    )


def _source(config: dict[str, Any]) -> Source:
    common = {field.name for field in fields(CatalogueDataset)}
    given = {key: value for key, value in config["dataset"].items() if value is not None}
    options = {key: value for key, value in given.items() if key not in common}
    for key in options.keys() & {"path", "test_path"}:
        options[key] = Path(options[key]).expanduser()
    data_dir = Path(config["data_dir"]).expanduser() if config["data_dir"] else None
    return Source(given.get("name"), data_dir, options.pop("path", None), options)


def _method(config: dict[str, Any], folders: Sequence[Path]) -> Method:
    estimator = build_target("method", config["method"], folders)
    settings = flat_settings("method", config["method"])
    if not hasattr(estimator, "predict") and isinstance(estimator, desrun.Selector):
        options = {key: config[key] for key in SELECTION_SETTINGS}
        pool = None
        if estimator.own_pool is None:
            pool = build_target("pool", config["pool"], folders)
            settings |= flat_settings("pool", config["pool"])
        estimator = desrun.DynamicEnsemble(selector=estimator, pool=pool, **options)
        settings |= options
    elif not all(hasattr(estimator, name) for name in ("fit", "predict", "get_params")) or (
        hasattr(estimator, "__sklearn_tags__") and is_regressor(estimator)
    ):
        raise InputError(
            f"method._target_={config['method']['_target_']} is neither a scikit-learn "
            "classifier nor a desrun.Selector"
        )
    if hasattr(estimator, "check_params"):
        estimator.check_params()
    return Method(estimator, settings)
