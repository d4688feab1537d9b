"""What `predict` and `explain` share: a model, a file of rows, and where to write."""

import argparse
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

from desrun.cli.arguments import Parser
from desrun.cli.startup import importing
from desrun.core.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

    from desrun.model.file import Model


def parse(parser: Parser, argv: list[str], file_needed: bool) -> argparse.Namespace:
    """Add the shared arguments to `parser`, and read `argv`. FILE is optional unless needed."""
    parser.add_argument("model", type=_path, metavar="MODEL", help="a file made by desrun train")
    parser.add_argument(
        "file", type=_path, nargs=None if file_needed else "?", metavar="FILE", help="the rows"
    )
    parser.add_argument(
        "overrides",
        nargs="*",
        default=[],
        metavar="key=value",
        help="n_jobs, or how FILE is written, such as dataset.delimiter=semicolon",
    )
    parser.add_argument("-o", "--output", type=_path, help="write a CSV file")
    parser.add_argument(
        "--trust",
        action="append",
        default=[],
        metavar="NAME",
        help="allow a class from outside desrun and scikit-learn",
    )
    parser.add_config_dir()
    return parser.parse_intermixed_args(argv)


def open_inputs(options: argparse.Namespace) -> tuple["Model", "pd.DataFrame | None"]:
    """The model, and FILE's rows if there is one. A bad -o is refused before either is read."""
    with importing():
        from desrun.cli.outputs import check_output
        from desrun.config.choices import user_folders
        from desrun.console.progress import brief_warnings
        from desrun.core.contract import layers
        from desrun.core.parallel import limited_threads
        from desrun.data import read_features
        from desrun.model.file import is_model_file, load_model

    check_output(options.output, [options.model, options.file])
    if options.output and options.output.is_file() and is_model_file(options.output):
        raise InputError(f"{options.output} is a desrun model; choose another name for -o")
    settings = _settings(options.overrides)
    if options.trust:  # A user's own class is where `train` found it.
        folders = user_folders(options.config_dir)
        sys.path += [str(path) for top in folders for path in (top, top / "method", top / "pool")]
        sys.path.append(str(Path.cwd()))
    model = load_model(options.model, options.trust)
    n_jobs = settings.pop("n_jobs", -1)
    if not isinstance(n_jobs, int) or not n_jobs:
        raise InputError(f"n_jobs={n_jobs} must be a number of cores, or -1 for all")
    for layer in layers(model.estimator):
        if getattr(layer, "n_jobs", None) is not None:
            layer.n_jobs = n_jobs
    with brief_warnings(), limited_threads(n_jobs):
        return model, options.file and read_features(options.file, model.schema, **settings)


def _settings(arguments: list[str]) -> dict[str, Any]:
    if not arguments:
        return {}
    # Not at the top: most predictions need no Hydra.
    from desrun.config.overrides import key_of, plain_value

    return {key_of(each).removeprefix("dataset."): plain_value(each) for each in arguments}


def _path(text: str) -> Path:
    return Path(text).expanduser()
