"""The part that each column plays, where the user or the file says."""

from dataclasses import dataclass

from desrun.core.errors import InputError
from desrun.data.reading.labels import find_label
from desrun.data.reading.options import ColumnOptions, as_tuple
from desrun.data.reading.table import RawTable


@dataclass(frozen=True)
class ColumnRoles:
    """Positions of the columns that the user or the file singles out.

    Attributes
    ----------
    beside : dict
        The columns of `groups`, `weights` and `time`, by those words. They are not features.
    """

    label: int
    beside: dict[str, int]
    dropped: set[int]
    categorical: set[int]
    numeric: set[int]


def find_roles(table: RawTable, options: ColumnOptions) -> ColumnRoles:
    """Find the columns that `options` name, and refuse roles that contradict each other."""

    def positions(option: str) -> set[int]:
        keys = getattr(options, option)
        if isinstance(keys, str) and table.find(keys) is None:
            keys = keys.split(",")
        return {table.position(option, key) for key in as_tuple(keys)}

    dropped, categorical, numeric = map(positions, ("drop", "categorical", "numeric"))
    beside = {
        option: table.position(option, key)
        for option in ("groups", "weights", "time")
        if (key := getattr(options, option)) is not None
    }
    taken = dict.fromkeys(dropped, "drop") | {at: option for option, at in beside.items()}
    if options.target is None:
        label = find_label(table, set(taken))
    else:
        label = table.position("target", options.target)
    if label in taken:
        raise InputError(f"dataset.{taken[label]} names the label column {table.names[label]!r}")
    for at in categorical & numeric:
        raise InputError(f"{table.names[at]!r} is in both dataset.categorical and dataset.numeric")
    return ColumnRoles(label, beside, dropped, categorical, numeric)
