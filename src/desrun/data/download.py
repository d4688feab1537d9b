"""Fetching a catalogue file into the user's cache, once."""

import logging
import os
from pathlib import Path

from desrun.core.errors import InputError


class DatasetUnavailable(InputError):
    """A catalogue dataset's files are absent or wrong. The message says what to put where."""


def cache_folder() -> Path:
    """Where downloads are kept: `DESRUN_CACHE`, or else the user's cache."""
    import pooch

    return Path(os.environ.get("DESRUN_CACHE") or pooch.os_cache("desrun")).expanduser()


def is_offline() -> bool:
    """Whether `DESRUN_OFFLINE` forbids downloads."""
    return os.environ.get("DESRUN_OFFLINE", "0") not in ("", "0")


def fetch(name: str, url: str, advice: str) -> Path:
    """The caller checks the values: a site may repack a file without changing its rows."""
    import pooch

    path = cache_folder() / name / url.rsplit("/", 1)[-1]
    if path.exists():
        return path
    if is_offline():
        raise DatasetUnavailable(f"{name} is not here, and DESRUN_OFFLINE is set: {advice}")
    pooch.get_logger().setLevel(logging.WARNING)
    try:
        pooch.retrieve(
            url, None, path.name, path.parent, downloader=pooch.HTTPDownloader(timeout=15)
        )
    except OSError as error:
        raise DatasetUnavailable(
            f"{name} could not be downloaded from {url} ({type(error).__name__}): {advice}"
        ) from None
    return path
