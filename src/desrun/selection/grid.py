"""The settings that a selector answers for at once."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from desrun.core.arrays import Ints
from desrun.core.errors import InputError, check_number

AXES = ("k", "v", "threshold")
_SEARCHED = {"k": range(1, 31), "v": range(1, 31), "threshold": range(10, 101, 10)}


def check_setting(name: str, value: Any) -> None:
    if name == "threshold":
        check_number(name, value, 0, 100, also=("auto",))
    else:
        check_number(name, value, 1, whole=True, also=("auto",))


@dataclass(frozen=True)
class Grid:
    """Ascending values of k, v and threshold. One that the selector lacks reads as [0]."""

    values: dict[str, Ints] = field(default_factory=dict)

    @classmethod
    def of(cls, settings: dict[str, Any], n_rows: int, fewest_neighbours: int) -> "Grid":
        """While tuning, each of the `n_rows` has at least `fewest_neighbours`."""
        values = {}
        for name in (name for name in AXES if name in settings):
            counts_rows = name != "threshold"
            if settings[name] == "auto":
                searched = np.array(_SEARCHED[name])
                values[name] = searched[: max(1, fewest_neighbours)] if counts_rows else searched
            elif counts_rows and settings[name] > n_rows:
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
        return self._axis("k")

    @property
    def v(self) -> Ints:
        return self._axis("v")

    @property
    def threshold(self) -> Ints:
        return self._axis("threshold")

    @property
    def shape(self) -> tuple[int, int, int]:
        return len(self.k), len(self.v), len(self.threshold)

    @property
    def size(self) -> int:
        return int(np.prod(self.shape))

    @property
    def depth(self) -> int:
        """How many neighbours its settings look at."""
        return int(max(self.k[-1], self.v[-1]))

    def setting(self, position: int) -> dict[str, Any]:
        """Settings are numbered by k, then v, then threshold."""
        places = dict(zip(AXES, np.unravel_index(position, self.shape), strict=True))
        return {name: values[places[name]].item() for name, values in self.values.items()}

    def frame(self) -> pd.DataFrame:
        mesh = np.meshgrid(*self.values.values(), indexing="ij")
        return pd.DataFrame({name: at.ravel() for name, at in zip(self.values, mesh, strict=True)})
