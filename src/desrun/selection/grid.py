"""The settings that a selector answers for at once."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import product

import numpy as np
import pandas as pd

from desrun.core.arrays import Ints
from desrun.core.errors import InputError, check_number
from desrun.core.parallel import chunks

Settings = dict[str, float | str | None]
"""A selector's k, v and threshold. "auto" asks for tuning."""

AXES = ("k", "v", "threshold")
_SEARCHED = {"k": range(1, 31), "v": range(1, 31), "threshold": range(10, 101, 10)}


def check_setting(name: str, value: object) -> None:
    """Refuse a `value` that the setting k, v or threshold cannot have."""
    if name == "threshold":
        check_number(name, value, 0, 100, also=("auto",))
    else:
        check_number(name, value, 1, whole=True, also=("auto",))


@dataclass(frozen=True)
class Grid:
    """Ascending values of k, v and threshold. One that the selector lacks reads as [0].

    Attributes
    ----------
    values : dict
        The values of each setting that the selector has.
    """

    values: dict[str, Ints] = field(default_factory=dict)

    @classmethod
    def of(cls, settings: Settings, n_rows: int, fewest_neighbours: int) -> "Grid":
        """The grid for a selector's `settings`, on a selection set of `n_rows` rows.

        A k or v left at "auto" goes up to 30, or to the `fewest_neighbours` that a row has.
        """
        values = {}
        for name in (name for name in AXES if name in settings):
            counts_rows = name != "threshold"
            if settings[name] == "auto":
                searched = np.array(_SEARCHED[name])
                values[name] = searched[: max(1, fewest_neighbours)] if counts_rows else searched
            elif counts_rows and int(settings[name] or 0) > n_rows:
                raise InputError(
                    f"{name}={settings[name]} is more than the {n_rows} rows of the selection "
                    f"set; the nearest valid value is {n_rows}"
                )
            else:
                values[name] = np.array([settings[name]], np.int64 if counts_rows else None)
        return cls(values)

    def _axis(self, name: str) -> Ints:
        return self.values.get(name, np.zeros(1, np.int64))

    @property
    def k(self) -> Ints:
        """The numbers of neighbours on which members are chosen."""
        return self._axis("k")

    @property
    def v(self) -> Ints:
        """The numbers of neighbours on which local precision is measured."""
        return self._axis("v")

    @property
    def threshold(self) -> Ints:
        """The percentages of a vote that make it sure."""
        return self._axis("threshold")

    @property
    def shape(self) -> tuple[int, int, int]:
        """How many values k, v and threshold have."""
        return len(self.k), len(self.v), len(self.threshold)

    @property
    def size(self) -> int:
        """The number of settings."""
        return int(np.prod(self.shape))

    @property
    def depth(self) -> int:
        """How many neighbours its settings look at."""
        return int(max(self.k[-1], self.v[-1]))

    def setting(self, position: int) -> dict[str, float]:
        """The setting at `position`. They are numbered by k, then v, then threshold."""
        places = dict(zip(AXES, np.unravel_index(position, self.shape), strict=True))
        return {name: values[places[name]].item() for name, values in self.values.items()}

    def parts(self, most: int) -> Iterator["Grid"]:
        """Smaller grids of at most `most` settings, which in turn cover this one in its order."""
        pieces, inner = [], self.size
        for values in self.values.values():
            inner //= len(values)
            pieces.append([values[part] for part in chunks(len(values), most // inner)])
        return (Grid(dict(zip(self.values, part, strict=True))) for part in product(*pieces))

    def frame(self) -> pd.DataFrame:
        """One row for each setting."""
        mesh = np.meshgrid(*self.values.values(), indexing="ij")
        return pd.DataFrame({name: at.ravel() for name, at in zip(self.values, mesh, strict=True)})
