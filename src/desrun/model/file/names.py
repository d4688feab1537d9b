"""The names under which classes are stored. A class may move; its name and attributes may not.

Nothing else can be built from a model file, unless the user trusts it by name.
"""

from importlib import import_module
from typing import Any

import desrun
from desrun.core.errors import InputError

# Beyond the classes that `desrun` exports.
_MODULES = {
    "data.encoder": "Encoder",
    "core.columns": "Columns",
    "fuzzy.model": "RuleModel",
    "fuzzy.profile": "ColumnProfiles",
    "fuzzy.rulebase": "RuleBase",
    "fuzzy.vocabulary": "Vocabulary",
    "neighbors.metrics": "Metric",
    "pools.classifiers": "ClassifierPool",
    "pools.learners": "HyperplanePair NearestRow",
    "pools.member": "Member",
    "pools.nearest": "NearestPool",
    "pools.trees": "FlatForest FlatTree",
    "selection.grid": "Grid",
    "selection.methods.knn": "NeighbourVote",
    "selection.methods.majority": "NearestNeighbour",
    "selection.selection_set": "SelectionSet",
}
_MODULE_OF = {name: module for module, names in _MODULES.items() for name in names.split()}


def stored_name(kind: type) -> str | None:
    """A bare name for desrun's classes, a dotted one for a user's subclass, else None."""
    if kind.__module__.startswith("desrun."):
        return kind.__name__
    if any(parent.__module__.startswith("desrun.") for parent in kind.__mro__):
        return f"{kind.__module__}.{kind.__name__}"
    return None


def named_class(name: str, trust: frozenset[str]) -> Any:
    module, _, short = name.rpartition(".")
    if module:
        check_trusted([name], trust)
        return getattr(import_module(module), short)
    if name in _MODULE_OF:
        return getattr(import_module(f"desrun.{_MODULE_OF[name]}"), name)
    if name in desrun.__all__ and isinstance(kind := getattr(desrun, name), type):
        return kind
    raise InputError(f"the model needs {name!r}, which this version of desrun does not have")


def untrusted(names: list[str]) -> list[str]:
    return sorted({name for name in names if not _is_scikit_learns(name)})


def check_trusted(names: list[str], trust: frozenset[str]) -> None:
    if strangers := untrusted([name for name in names if name not in trust]):
        raise InputError(
            f"the model uses {', '.join(strangers)}, from outside desrun and scikit-learn; if "
            "that is code that you know, allow each name with --trust (trust= in Python)"
        )


def _is_scikit_learns(name: str) -> bool:
    """A class that scikit-learn defines: not a function, nor something that it only imports."""
    module, _, short = name.rpartition(".")
    if not module.startswith("sklearn.") or {"tests", "externals"} & set(module.split(".")):
        return False
    kind = getattr(import_module(module), short, None)
    return isinstance(kind, type) and kind.__module__ == module
