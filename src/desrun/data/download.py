"""Fetching a catalogue file into the user's cache, once."""

import logging
import os
import tarfile
import time
import zipfile
from pathlib import Path, PurePosixPath

from desrun.core.errors import InputError

_PAUSES = (1, 3)  # Seconds before each further attempt.


class DatasetUnavailable(InputError):
    """A dataset's files are absent or wrong. The message says what to put where."""


def cache_folder() -> Path:
    """Where downloads are kept: `DESRUN_CACHE`, or else the user's cache."""
    import pooch

    return Path(os.environ.get("DESRUN_CACHE") or pooch.os_cache("desrun")).expanduser()


def is_offline() -> bool:
    """Whether `DESRUN_OFFLINE` forbids downloads."""
    return os.environ.get("DESRUN_OFFLINE", "0") not in ("", "0")


def cached_path(name: str, address: str) -> Path:
    """Where the dataset `name` keeps its download from this address."""
    return cache_folder() / name / PurePosixPath(address.partition("#")[0]).name


def fetch(name: str, address: str) -> Path:
    """Download a file unless it is cached. Each #member after the URL is unpacked from the last.

    The caller checks the values: a site may repack a file without changing its rows.
    """
    import pooch

    pooch.get_logger().setLevel(logging.WARNING)
    url, *members = address.split("#")
    path = cached_path(name, address)
    if not path.exists():
        _download(url, path)
    for member in members:
        unpack = pooch.Unzip if path.suffix == ".zip" else pooch.Untar
        try:
            path = Path(unpack([member])(str(path), "download", None)[0])
        except (OSError, EOFError, LookupError, zipfile.BadZipFile, tarfile.TarError):
            cached_path(name, address).unlink(missing_ok=True)
            raise DatasetUnavailable(f"{url} does not hold {member}") from None
    return path


def _download(url: str, path: Path) -> None:
    import pooch

    if is_offline():
        raise DatasetUnavailable("DESRUN_OFFLINE is set")
    for pause in (*_PAUSES, None):
        try:
            downloader = pooch.HTTPDownloader(timeout=15)
            pooch.retrieve(url, None, path.name, path.parent, downloader=downloader)
        except OSError as error:
            response = getattr(error, "response", None)
            if response is None:
                cause, may_pass = error.strerror or type(error).__name__, error.errno is None
            else:
                status = response.status_code
                cause, may_pass = f"HTTP status {status}", status >= 500 or status in (408, 429)
            if pause is None or not may_pass:
                raise DatasetUnavailable(f"{url}: {cause}") from None
            time.sleep(pause)
        else:
            return
