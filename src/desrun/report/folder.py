"""Writing a report's files without harming any that are not a report's."""

from collections.abc import Mapping
from pathlib import Path

from desrun.core.errors import InputError

_INDEX = ".desrun-report"


def write_folder(folder: Path, files: Mapping[str, bytes]) -> None:
    """Replace the report in `folder`, so that nothing of an earlier one passes for current."""
    index = folder / _INDEX
    try:
        folder.mkdir(parents=True, exist_ok=True)
        ours = set(index.read_text(encoding="utf-8").split()) if index.exists() else set()
        present = {path.name for path in folder.iterdir()}
        if foreign := sorted(present & files.keys() - ours):
            raise InputError(
                f"{folder / foreign[0]} is not from an earlier report, and would be overwritten; "
                "move it, or choose another folder with --out"
            )
        for name in (present & ours) | {_INDEX}:
            (folder / name).unlink(missing_ok=True)
        for name, content in {_INDEX: ("\n".join(files) + "\n").encode(), **files}.items():
            (folder / name).write_bytes(content)
    except OSError as error:
        raise InputError(
            f"cannot write the report to {folder} ({error.strerror}); choose a folder with --out"
        ) from error
