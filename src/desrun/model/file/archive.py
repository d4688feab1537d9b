"""The model file: a zip of model.json, .npy arrays and, for other libraries' objects, skops."""

import json
import zipfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from desrun.core.errors import InputError
from desrun.core.files import replacing
from desrun.data import Schema, limits
from desrun.model.file.names import check_trusted, untrusted
from desrun.model.file.state import Flattener, rebuild
from desrun.model.model import Model

FORMAT = 1
_MAX_BYTES = 2**34
_FORMAT_KEY = "desrun_model_format"
_MANIFEST, _FOREIGN = "model.json", "foreign.skops"


def save_model(model: Model, path: Path) -> list[str]:
    """Write the file, once it has been read back. Returns the names that loading must trust."""
    flat = Flattener()
    manifest = {
        _FORMAT_KEY: FORMAT,
        "settings": model.settings,
        "provenance": model.provenance,
        "schema": model.schema.to_dict(),
        "encoder": flat.flatten(model.encoder),
        "estimator": flat.flatten(model.estimator),
        "objects": flat.objects,
        "n_arrays": len(flat.arrays),
    }
    names = [entry["class"] for entry in flat.objects if "." in entry["class"]]
    with replacing(path) as draft:
        with zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            archive.writestr(_MANIFEST, json.dumps(manifest))
            for position, array in enumerate(flat.arrays):
                with archive.open(_array_name(position), "w", force_zip64=True) as entry:
                    np.save(entry, array, allow_pickle=False)
            if flat.foreign:
                import skops.io  # Slow to import, and desrun's own methods do not need it.

                archive.writestr(_FOREIGN, packed := skops.io.dumps(flat.foreign))
                names += skops.io.get_untrusted_types(data=packed)
        load_model(draft, trust=names)
    return untrusted(names)


def load_model(path: str | Path, trust: Iterable[str] = ()) -> Model:
    """Open a file of `desrun train`. `trust` names any classes from other packages to allow."""
    path = Path(path).expanduser()
    with path.open("rb") as file:
        try:
            with zipfile.ZipFile(file) as archive:
                return _read(archive, frozenset([trust] if isinstance(trust, str) else trust))
        except InputError as error:
            raise InputError(f"{path}: {error}") from error
        except ImportError as error:
            raise InputError(f"{path} needs code that cannot be imported: {error}") from error
        except Exception as error:  # Damage can surface in any of the parsers.
            raise InputError(
                f"{path} is not a desrun model, or is truncated or damaged ({error})"
            ) from error


def is_model_file(path: Path) -> bool:
    if not zipfile.is_zipfile(path):
        return False
    with zipfile.ZipFile(path) as archive:
        return _MANIFEST in archive.namelist()


def _read(archive: zipfile.ZipFile, trust: frozenset[str]) -> Model:
    size = sum(entry.file_size for entry in archive.infolist())
    limits.check("the model", size, "bytes when unpacked", _MAX_BYTES)
    manifest = json.loads(archive.read(_MANIFEST))
    if manifest[_FORMAT_KEY] > FORMAT:
        raise InputError(
            f"it has format {manifest[_FORMAT_KEY]}, from a newer desrun; this one reads up to "
            f"format {FORMAT}, so upgrade it"
        )
    arrays = []
    for position in range(manifest["n_arrays"]):
        with archive.open(_array_name(position)) as entry:
            arrays.append(np.lib.format.read_array(entry, allow_pickle=False))
    foreign = []
    if _FOREIGN in archive.namelist():
        made_with = manifest["provenance"]["versions"]["scikit-learn"]
        foreign = _foreign(archive.read(_FOREIGN), trust, made_with)
    restore = rebuild(manifest["objects"], arrays, foreign, trust)
    return Model(
        restore(manifest["estimator"]),
        restore(manifest["encoder"]),
        Schema.from_dict(manifest["schema"]),
        manifest["settings"],
        manifest["provenance"],
    )


def _foreign(packed: bytes, trust: frozenset[str], made_with: str) -> list[Any]:
    import skops.io

    names = skops.io.get_untrusted_types(data=packed)
    check_trusted(names, trust)
    try:
        return list(skops.io.loads(packed, trusted=names))
    except (TypeError, ValueError, AttributeError, KeyError) as error:
        raise InputError(
            f"it holds objects of scikit-learn {made_with} that cannot be loaded ({error}); "
            "install that version, or train again"
        ) from error


def _array_name(position: int) -> str:
    return f"arrays/{position}.npy"
