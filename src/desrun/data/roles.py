"""The part that each column plays, where the user or the file says."""

from dataclasses import dataclass
from typing import Any

from desrun.core.errors import InputError
from desrun.data.labels import find_label
from desrun.data.options import several
from desrun.data.table import Table


@dataclass(frozen=True)
class Roles:
    """Positions of the columns that the user or the file singles out."""

    label: int
    groups: int | None
    dropped: set[int]
    categorical: set[int]
    numeric: set[int]


def find_roles(
    table: Table, target: Any, drop: Any, groups: Any, categorical: Any, numeric: Any
) -> Roles:
    def positions(option: str, keys: Any) -> set[int]:
        if isinstance(keys, str) and table.find(keys) is None:
            keys = keys.split(",")
        return {table.position(option, key) for key in several(keys)}

    dropped = positions("drop", drop)
    group = None if groups is None else table.position("groups", groups)
    taken = dropped | ({group} if group is not None else set())
    label = find_label(table, taken) if target is None else table.position("target", target)
    if label in taken:
        option = "groups" if label == group else "drop"
        raise InputError(f"dataset.{option} names the label column {table.names[label]!r}")
    roles = Roles(
        label, group, dropped, positions("categorical", categorical), positions("numeric", numeric)
    )
    for at in roles.categorical & roles.numeric:
        raise InputError(f"{table.names[at]!r} is in both dataset.categorical and dataset.numeric")
    return roles
