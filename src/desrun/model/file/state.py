"""Fitted objects as JSON, beside a list of plain arrays and a list of other libraries' objects."""

import math
from functools import cached_property
from typing import Any

import numpy as np

from desrun.core.arrays import Array
from desrun.model.file.names import named_class, stored_name
from desrun.pools.trees import flattened


class Flattener:
    """`flatten` gives JSON in which every dict is a tag; what is shared is stored once."""

    def __init__(self) -> None:
        self.objects: list[dict[str, Any]] = []
        self.arrays: list[Array] = []
        self.foreign: list[Any] = []
        self._seen: dict[int, tuple[Any, dict[str, int]]] = {}

    def flatten(self, value: Any) -> Any:
        if isinstance(value, np.generic):
            return self.flatten(value.item())
        if isinstance(value, float) and not math.isfinite(value):
            return {"float": repr(value)}
        if value is None or type(value) in (bool, int, float, str):
            return value
        if type(value) is list:
            return [self.flatten(item) for item in value]
        if type(value) is tuple:
            return {"tuple": self.flatten(list(value))}
        if type(value) is dict:
            return {"dict": [self.flatten(list(pair)) for pair in value.items()]}
        if isinstance(value, np.ndarray) and value.dtype.hasobject:
            return {"cells": self.flatten(value.ravel().tolist()), "shape": value.shape}
        if id(value) not in self._seen:
            self._seen[id(value)] = value, self._store(value)  # Kept, so that its id stays its own.
        return self._seen[id(value)][1]

    def _store(self, value: Any) -> dict[str, int]:
        if isinstance(value, np.ndarray):
            self.arrays.append(value)
            return {"array": len(self.arrays) - 1}
        value = flattened(value)  # scikit-learn's own trees do not load in its other versions.
        if (name := stored_name(type(value))) is None:
            self.foreign.append(value)
            return {"foreign": len(self.foreign) - 1}
        attributes = value._asdict() if hasattr(value, "_asdict") else vars(value)
        state = {
            key: self.flatten(item)
            for key, item in attributes.items()
            if not isinstance(getattr(type(value), key, None), cached_property)
        }
        self.objects.append({"class": name, "state": state})
        return {"object": len(self.objects) - 1}


def rebuild(
    objects: list[dict[str, Any]], arrays: list[Array], foreign: list[Any], trust: frozenset[str]
) -> Any:
    """A function that undoes `flatten`. Objects get their attributes; no `__init__` runs."""
    built: list[Any] = []

    def restore(stored: Any) -> Any:
        match stored:
            case list():
                return [restore(item) for item in stored]
            case {"float": text}:
                return float(text)
            case {"tuple": items}:
                return tuple(restore(items))
            case {"dict": pairs}:
                return dict(restore(pairs))
            case {"cells": items, "shape": shape}:
                return np.fromiter(restore(items), object, len(items)).reshape(shape)
            case {"array": position}:
                return arrays[position]
            case {"foreign": position}:
                return foreign[position]
            case {"object": position}:
                return built[position]
        return stored

    for entry in objects:  # Each comes after its parts.
        kind = named_class(entry["class"], trust)
        state = {key: restore(item) for key, item in entry["state"].items()}
        if issubclass(kind, tuple):
            built.append(kind(**state))
        else:
            built.append(object.__new__(kind))
            vars(built[-1]).update(state)
    return restore
