"""Where configuration files are, and which can be chosen. Quick: it does not load Hydra."""

from collections.abc import Iterable
from pathlib import Path

import desrun
from desrun.core.errors import InputError

GROUPS = ("dataset", "method", "pool", "protocol", "experiment")

_PACKAGE = Path(desrun.__file__).resolve().parent
PACKAGED = _PACKAGE / "conf" if (_PACKAGE / "conf").is_dir() else _PACKAGE.parents[1] / "conf"


def user_folders(config_dir: str | None) -> list[Path]:
    """The folder given with --config-dir, or else ./conf if there is one."""
    folder = Path(config_dir or "conf").expanduser().resolve()
    if config_dir is not None and not folder.is_dir():
        raise InputError(f"--config-dir {config_dir} is not a folder")
    return [folder] if folder.is_dir() and folder != PACKAGED else []


def choices(group: str, folders: Iterable[Path] = ()) -> dict[str, Path]:
    """Each option's file. As in Hydra, a packaged file wins over a user's of the same name."""
    found: dict[str, Path] = {}
    for folder in (PACKAGED, *folders):
        for path in sorted((folder / group).rglob("[!_]*.yaml")):
            found.setdefault(path.relative_to(folder / group).with_suffix("").as_posix(), path)
    return found


def description(path: Path) -> str:
    """The file's first line of comment."""
    for line in path.read_text(encoding="utf-8", errors="replace").splitlines():
        if not line.startswith("# @package"):
            return line[1:].strip() if line.startswith("#") else ""
    return ""


def shadowed(group: str, name: str, folders: Iterable[Path]) -> Path | None:
    """A user's file that Hydra would silently pass over for a different, packaged one."""
    packaged = PACKAGED / group / f"{name}.yaml"
    for folder in folders:
        own = folder / group / f"{name}.yaml"
        if own.is_file() and packaged.is_file() and own.read_bytes() != packaged.read_bytes():
            return own
    return None
