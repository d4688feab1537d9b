"""The migration from format 1 to format 2, from JSON to JSON.

It is frozen: it describes two file formats, not today's code, and imports none of that code. Its
output is version 1 of every codec, and the codecs take it from there.
"""

import io
import json
import zipfile
from typing import Any

Json = Any

_FAMILIES = {
    "encoder": "Encoder",
    "columns": "Columns",
    "fuzzy": "RuleBase Vocabulary",
    "autofis": "AutoFIS RandomFIS",
    "chi": "Chi",
    "compact": "CompactFIS",
    "neighbors": "Metric",
    "pools": "Bagging Boosting ClassifierPool FlatForest FlatTree HyperplanePair Member "
    "NearestPool NearestRow Precomputed RandomLinearOracle RandomSubspace",
    "selection": "DESCOLA DESLCA DynamicEnsemble Fusion Grid KNN KNORA LocalPrecision Majority "
    "NearestNeighbour NeighbourVote SelectionSet",
}
_FAMILY_OF = {name: family for family, names in _FAMILIES.items() for name in names.split()}
_NOT_ESTIMATORS = {"ClassifierPool", "Columns", "FlatForest", "FlatTree", "Grid", "Member"}
_NOT_ESTIMATORS |= {"Metric", "NearestPool", "RuleBase", "SelectionSet", "Vocabulary"}
# Inside another library's object, format 1 also kept what desrun's objects had cached.
_CACHED = {"correct", "units", "winners", "_flat", "_latest_search", "_token", "_unseen", "_used"}
_FIXED = {"min_competence", "mode", "voting"}
_SELECTORS = {"selector", "selector_"}
_SCHEMA = "schema.json"


def migrate(manifest: Json, packed: bytes | None) -> tuple[Json, bytes | None]:
    """A format 1 file's model.json and foreign.skops, as format 2 has them."""
    schema = None
    if packed is not None:
        with zipfile.ZipFile(io.BytesIO(packed)) as archive:
            entries = {name: archive.read(name) for name in archive.namelist()}
        schema = json.loads(entries[_SCHEMA])
    migration = _Migration(manifest["objects"], schema["content"] if schema else [])
    changed = {key: migration.value(manifest[key]) for key in ("encoder", "estimator")}
    changed |= {"desrun_model_format": 2, "objects": migration.objects}
    if schema and migration.has_lifted:
        entries[_SCHEMA] = json.dumps(schema | {"content": migration.foreign}).encode()
        with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
            for name, content in entries.items():
                archive.writestr(name, content)
        packed = buffer.getvalue()
    return manifest | changed, packed


class _Migration:
    """Splits each object's attributes into parameters and state, and lifts desrun's out of skops.

    Format 1 gave a whole Pipeline or search to skops, which named desrun's classes inside it by
    their import paths. Those objects, and all that hold them, move into the list of objects.
    """

    def __init__(self, objects: list[Json], nodes: list[Json]) -> None:
        self.objects: list[Json] = []
        self.foreign = list(nodes)
        self.has_lifted = False
        self._old_objects = objects
        self._nodes = nodes
        self._done: dict[tuple[str, int], Json] = {}

    def value(self, stored: Json) -> Json:
        match stored:
            case list():
                return [self.value(item) for item in stored]
            case {"object": position}:
                if ("object", position) not in self._done:
                    entry = self._old_objects[position]
                    state = {key: self.value(item) for key, item in entry["state"].items()}
                    self._done["object", position] = self._add(entry["class"], state)
                return self._done["object", position]
            case {"foreign": position} if _holds_desrun(self._nodes[position]):
                self.has_lifted = True
                self.foreign[position] = _NONE_NODE
                return self._lifted(self._nodes[position])
            case dict():
                return {key: self.value(item) for key, item in stored.items()}
        return stored

    def _add(self, name: str, attributes: dict[str, Json]) -> Json:
        if name in ("DESCS", "DESCV"):  # Their constructors set these.
            attributes = {key: item for key, item in attributes.items() if key not in _FIXED}
        is_state = {
            key: name in _NOT_ESTIMATORS or key.endswith("_") or key.startswith("_")
            for key in attributes
        }
        self.objects.append(
            {
                "kind": name if "." in name else f"{_FAMILY_OF.get(name, 'methods')}/{name}",
                "version": {},
                "params": {key: item for key, item in attributes.items() if not is_state[key]},
                "state": {key: item for key, item in attributes.items() if is_state[key]},
            }
        )
        return {"object": len(self.objects) - 1}

    def _lifted(self, node: Json, is_selector: bool = False) -> Json:
        key = "node", node["__id__"]
        if key not in self._done:
            if _holds_desrun(node) or (is_selector and node["__loader__"] == "ObjectNode"):
                self._done[key] = self._lift(node)
            else:
                self.foreign.append(node)
                self._done[key] = {"foreign": len(self.foreign) - 1}
        return self._done[key]

    def _lift(self, node: Json) -> Json:
        content = node.get("content")
        match node["__loader__"]:
            case "ListNode":
                return [self._lifted(item) for item in content]
            case "TupleNode":
                return {"tuple": [self._lifted(item) for item in content]}
            case "DictNode" | "BunchNode":
                pairs = {"dict": [[key, self._lifted(item)] for key, item in content.items()]}
                return {"bunch": pairs} if node["__class__"] == "Bunch" else pairs
            case "MaskedArrayNode":
                return {"masked": [self._lifted(content["data"]), self._lifted(content["mask"])]}
            case "NdArrayNode":
                return {"cells": [self._lifted(item) for item in content], "shape": [len(content)]}
        attributes = content["content"] if content and content["__loader__"] == "DictNode" else {}
        name = f"{node['__module__']}.{node['__class__']}"
        if name.startswith("desrun."):
            name = node["__class__"]
            attributes = {key: item for key, item in attributes.items() if key not in _CACHED}
        # A user's own selector does not show, by its name, that its base is desrun's.
        lifted = {key: self._lifted(item, key in _SELECTORS) for key, item in attributes.items()}
        return self._add(name, lifted)


_NONE_NODE = {
    "__class__": "str",
    "__module__": "builtins",
    "__loader__": "JsonNode",
    "content": "null",
    "is_json": True,
}


def _holds_desrun(node: Json) -> bool:
    if isinstance(node, list):
        return any(map(_holds_desrun, node))
    if not isinstance(node, dict):
        return False
    is_object = node.get("__loader__") == "ObjectNode"
    return (is_object and node["__module__"].startswith("desrun.")) or _holds_desrun(
        list(node.values())
    )
