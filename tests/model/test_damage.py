"""A file with an index that no fit could have made is refused before a kernel follows it."""

import io
import json
import zipfile
from pathlib import Path

import numpy as np
import pytest
from sklearn.ensemble import GradientBoostingClassifier, HistGradientBoostingClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from desrun import load_model, save_model
from desrun.core.errors import InputError

FOLDER = Path(__file__).parent / "format_1"
# Positions in the training data and group numbers: they are shown or compared, never followed.
NOT_FOLLOWED = {"rows_", "selection_rows_", "groups"}

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")


def unzipped(content):
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def zipped(entries):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, content in entries.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def with_array(entries, name, array):
    np.save(buffer := io.BytesIO(), array)
    return zipped(entries | {name: buffer.getvalue()})


def stored_arrays(entries):
    """Each attribute's name, entry and array; of a list of arrays, the first."""
    for stored in json.loads(entries["model.json"])["objects"]:
        for attribute, value in stored["state"].items():
            value = value[0] if isinstance(value, list) and value else value
            if isinstance(value, dict) and "array" in value:
                name = f"arrays/{value['array']}.npy"
                yield attribute, name, np.load(io.BytesIO(entries[name]))


def is_refused(content, tmp_path):
    (tmp_path / "damaged").write_bytes(content)
    try:
        load_model(tmp_path / "damaged")
    except InputError as error:
        return "damaged (" in str(error)
    return False


@pytest.fixture(params=[1, 2], ids="format {}".format)
def entries_of(request, tmp_path):
    def read(name):
        path = FOLDER / f"{name}.desrun"
        if request.param == 2:
            save_model(load_model(path), path := tmp_path / "saved")
        return unzipped(path.read_bytes())

    return read


@pytest.mark.parametrize("name", ["randomfis_fusion", "random_forest", "linear_oracle", "crossfit"])
def test_every_index_is_checked(entries_of, name, tmp_path):
    entries, accepted, n_tried = entries_of(name), [], 0
    for attribute, entry, array in stored_arrays(entries):
        if array.dtype.kind in "iu" and array.size and attribute not in NOT_FOLLOWED:
            for index in (2**30, -2):
                damaged, n_tried = array.astype(np.int64), n_tried + 1
                damaged.flat[0] = index
                if not is_refused(with_array(entries, entry, damaged), tmp_path):
                    accepted.append((attribute, index))
    assert (accepted, n_tried > 4) == ([], True)


@pytest.mark.parametrize("name", ["compactfis", "docs_strength", "rrc", "canberra"])
def test_an_array_of_another_shape_or_type_is_refused(entries_of, name, tmp_path):
    entries, accepted = entries_of(name), []
    for attribute, entry, array in stored_arrays(entries):
        if array.dtype.kind in "biuf" and attribute not in {"rows_", "features_"}:
            other_type = array.astype(np.complex128)
            for damaged in (array[None], other_type, *([array[1:]] if array.ndim > 1 else [])):
                if not is_refused(with_array(entries, entry, damaged), tmp_path):
                    accepted.append((attribute, damaged.shape, damaged.dtype))
    assert accepted == []


@pytest.mark.parametrize("child", ["itself", "the root"])
def test_a_cycle_in_a_tree_is_refused(entries_of, child, tmp_path):
    entries = entries_of("random_forest")
    entry, children = next(found[1:] for found in stored_arrays(entries) if found[0] == "children")
    split = np.flatnonzero(children[:, 0] != children[:, 1])[-1]
    children[split, 0] = split if child == "itself" else 0
    assert is_refused(with_array(entries, entry, children), tmp_path)


@pytest.mark.parametrize("k", [2**30, -1])
def test_a_chosen_k_out_of_range_is_refused(k, tmp_path):
    entries = unzipped((FOLDER / "ola.desrun").read_bytes())
    manifest = json.loads(entries["model.json"])
    manifest["objects"][-1]["state"]["best_params_"] = {"dict": [["k", k]]}
    assert is_refused(zipped(entries | {"model.json": json.dumps(manifest)}), tmp_path)


@pytest.mark.parametrize(
    ("estimator", "fields"),
    [
        (DecisionTreeClassifier(max_depth=1), ["left_child", "right_child", "feature"]),
        (GradientBoostingClassifier(n_estimators=1), ["left_child", "feature"]),
        (HistGradientBoostingClassifier(max_iter=1), ["left", "right", "feature_idx"]),
        (KNeighborsClassifier(), ["idx_end", None]),
        (SVC(), [None]),
    ],
    ids=lambda value: type(value).__name__,
)
def test_the_indices_in_scikit_learns_models_are_checked(estimator, fields, tmp_path):
    X = np.arange(60.0)[:, None]
    save_model(estimator.fit(X, np.where(X[:, 0] < 30, "low", "high")), tmp_path / "model")
    entries = unzipped((tmp_path / "model").read_bytes())
    inner = unzipped(entries["foreign.skops"])
    arrays = {name: np.load(io.BytesIO(inner[name])) for name in inner if name.endswith(".npy")}
    for field in fields:
        refusals = []
        for name, array in arrays.items():
            is_index = field is None and array.dtype.kind == "i" and array.size > 1
            if is_index or field in (array.dtype.names or ()):
                damaged = array.copy()
                (damaged if is_index else damaged[field])[0] = 2**30
                content = zipped(entries | {"foreign.skops": with_array(inner, name, damaged)})
                refusals.append(is_refused(content, tmp_path))
        assert set(refusals) == {True}, field
