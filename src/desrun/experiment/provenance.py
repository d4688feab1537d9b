"""Which code, libraries and machine made a result."""

import ast
import platform
import sys
from collections.abc import Iterator
from datetime import UTC, datetime
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

import desrun
from desrun.core.memo import digest
from desrun.core.parallel import thread_count
from desrun.experiment.job import Method

_LIBRARIES = ("numpy", "scipy", "pandas", "scikit-learn", "numba")
# What these parts do to a result shows in its settings, or they only present it.
_INERT = {"cli", "config", "report", "reproduce", "store", "file"}


def code_version(method: Method) -> str:
    """A hash of desrun's source, the numerical libraries' versions and the method's own source."""
    modules = sorted(_modules(method.settings))
    return digest(_desrun_version(), *map(_foreign_version, modules)).hex()[:16]


def environment(n_jobs: int) -> dict[str, Any]:
    versions = {"desrun": desrun.__version__, "python": platform.python_version()}
    return {
        "desrun_code": _desrun_version().hex()[:16],
        "versions": versions | _library_versions(),
        "threads": thread_count(n_jobs),
        "cpu": _cpu(),
        "system": f"{platform.system()} {platform.machine()}",
        "started": datetime.now(UTC).isoformat(timespec="microseconds"),
    }


@cache
def _library_versions() -> dict[str, str]:
    return {name: metadata.version(name) for name in _LIBRARIES}


@cache
def _desrun_version() -> bytes:
    root = Path(desrun.__file__).parent
    files = sorted(path.relative_to(root).as_posix() for path in root.rglob("*.py"))
    sources = ((root / name).read_bytes() for name in files if _INERT.isdisjoint(name.split("/")))
    return digest(_library_versions(), *sources)


def _modules(value: Any, key: str = "") -> set[str]:
    """The modules, other than desrun's and scikit-learn's, that the `_target_`s in `value` name."""
    if isinstance(value, dict):
        return {module for name in value for module in _modules(value[name], name)}
    if isinstance(value, list):
        return {module for item in value for module in _modules(item)}
    if not key.endswith("_target_") or value.partition(".")[0] in ("desrun", "sklearn"):
        return set()
    while value and value not in sys.modules:
        value = value.rpartition(".")[0]
    return {value} - {""}


@cache
def _foreign_version(name: str) -> bytes:
    """An installed package's version; or a user's module, and all that it imports beside it."""
    package = sys.modules[name.partition(".")[0]]
    file = getattr(sys.modules[name], "__file__", None)
    if file is None:
        return b""
    path = Path(file)
    if path.suffix != ".py" or not {"site-packages", "dist-packages"}.isdisjoint(path.parts):
        return digest(getattr(package, "__version__", None), path.read_bytes())
    root = path.parents[name.count(".") + (path.stem == "__init__")]
    files, waiting = set(), [path, *_module_files(name, root)]
    while waiting:
        if (source := waiting.pop()) not in files:
            files.add(source)
            waiting += _imported_files(source, root)
    return digest(*sorted(source.read_bytes() for source in files))


def _imported_files(source: Path, root: Path) -> Iterator[Path]:
    """The user's own files that `source` imports. modulefinder fails on namespace packages."""
    for node in ast.walk(ast.parse(source.read_bytes())):
        if isinstance(node, ast.Import | ast.ImportFrom):
            level, parent = getattr(node, "level", 0), getattr(node, "module", None) or ""
            for folder in source.parents[level - 1 : level] if level else (root, Path.cwd()):
                for alias in node.names:
                    yield from _module_files(f"{parent}.{alias.name}".lstrip("."), folder)


def _module_files(name: str, folder: Path) -> Iterator[Path]:
    for part in name.split("."):
        yield from filter(Path.is_file, (folder / f"{part}.py", folder / part / "__init__.py"))
        folder /= part


@cache
def _cpu() -> str:
    description = Path("/proc/cpuinfo")
    lines = description.read_text().splitlines() if description.exists() else []
    models = [line.partition(":")[2].strip() for line in lines if line.startswith("model name")]
    return models[0] if models else platform.processor()
