"""What a model file holds of each class, and where that is declared."""

import pkgutil
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from importlib import import_module
from itertools import pairwise
from typing import Any, Generic, NamedTuple, TypeVar

from desrun.core.errors import InputError
from desrun.model.file import codecs
from desrun.model.file.fields import LabelArray, Scope, Size, Value

_Class = TypeVar("_Class")

# scikit-learn's own methods set these.
_SCIKIT_LEARN_FIELDS = {
    "n_features_in_": Size("columns", optional=True),
    "feature_names_in_": LabelArray("columns", optional=True),
    "_sklearn_output_config": Value(optional=True),
}


class StoredObject(NamedTuple):
    """An object as an older file has it, for an upgrade to change in place.

    `state` goes by stored names, and is empty if the object was not fitted.
    """

    kind: type
    params: dict[str, Any]
    state: dict[str, Any]


class Codec(Generic[_Class]):
    """The state of one class in a model file. A subclass inherits its bases' codecs.

    An estimator's parameters need no mention: they are stored, and go back through its
    constructor. Name one among the `fields` only to have it checked.

    Parameters
    ----------
    kind : type
        The class.
    stored_as : str, optional
        Its name in files, if the class has been renamed since.
    check : callable, optional
        `check(instance, scope)` tests whatever the fields cannot, with `require`.
    restore : callable, optional
        `restore(instance)` sets the `Unsaved` attributes of a fitted object from the others.
    upgrades : sequence of callables
        Each takes a `StoredObject`. The first turns version 1 into version 2, and so on. Add one
        only where a field's `default` and `stored` are not enough, and never remove one.
    **fields : Value
        The attributes, in the order in which they are checked.
    """

    def __init__(
        self,
        kind: type[_Class],
        /,
        *,
        stored_as: str | None = None,
        check: Callable[[_Class, Scope], None] | None = None,
        restore: Callable[[_Class], None] | None = None,
        upgrades: Sequence[Callable[[StoredObject], None]] = (),
        **fields: Value,
    ) -> None:
        self.kind = kind
        self.name = stored_as or kind.__name__
        self.check = check
        self.restore = restore
        self.upgrades = upgrades
        self.fields = fields

    @property
    def version(self) -> int:
        """The version that is written today."""
        return 1 + len(self.upgrades)


def is_desruns(kind: type) -> bool:
    """Whether desrun itself defines the class."""
    return kind.__module__.startswith("desrun.")


def is_estimator(kind: type) -> bool:
    """Whether it is a scikit-learn estimator, found without the slow import of scikit-learn."""
    return any(base.__name__ == "BaseEstimator" for base in kind.__mro__)


def stored_kind(kind: type) -> str:
    """A class's name in a file: "family/Name" for desrun's, and its import path for any other."""
    if not is_desruns(kind):
        return f"{kind.__module__}.{kind.__name__}"
    for family, codec in _declared(kind):
        return f"{family}/{codec.name}"
    raise InputError(f"{kind.__name__} cannot be saved: desrun.model.file.codecs has none for it")


def desrun_class(stored: str) -> type:
    """The class that a file calls "family/Name". Its codec may since have changed family."""
    written_in, _, name = stored.partition("/")
    for family in sorted(_families(), key=lambda family: family != written_in):
        for codec in _codecs_in(family):
            if codec.name == name:
                return codec.kind
    raise InputError(f"the model needs {name!r}, which this version of desrun does not have")


@cache
def lineage(kind: type) -> list[Codec[Any]]:
    """The codecs of a class and of its bases, the most general first."""
    return [codec for base in reversed(kind.__mro__) for _, codec in _declared(base)]


@cache
def fields_of(kind: type) -> dict[str, Value]:
    """Every attribute that the codecs of a class and of its bases declare."""
    fields = dict(_SCIKIT_LEARN_FIELDS) if is_estimator(kind) else {}
    for codec in lineage(kind):
        fields |= codec.fields
    return fields


@cache
def parameter_names(kind: type) -> list[str]:
    """The parameters of an estimator's constructor. Other classes have only state."""
    return list(kind._get_param_names()) if is_estimator(kind) else []  # type: ignore[attr-defined]


def attributes_of(instance: object) -> dict[str, Any]:
    """The attributes that an object holds itself, by name."""
    return dict(instance._asdict() if hasattr(instance, "_asdict") else vars(instance))


def _declared(kind: type) -> Iterator[tuple[str, Codec[Any]]]:
    """A class's own codec is in a family named after its module, or after a package above it."""
    path = kind.__module__.split(".") if is_desruns(kind) else []
    for family in (*path, *map("_".join, pairwise(path))):
        if family in _families():
            for codec in _codecs_in(family):
                if codec.kind is kind:
                    yield family, codec
                    return


@cache
def _families() -> list[str]:
    return [module.name for module in pkgutil.iter_modules(codecs.__path__)]


def _codecs_in(family: str) -> list[Codec[Any]]:
    return list(import_module(f"{codecs.__name__}.{family}").CODECS)
