"""Finding exact copies of rows, and telling them from rows that are equal by chance."""

import numpy as np
import pandas as pd

from desrun.core.arrays import Floats, Ints
from desrun.data.dataset import is_categorical

_SAMPLED_ROWS = 2_000
_RARE = 0.01
_MOST_TIMES_CHANCE = 10
_ODD_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


def copy_codes(X: pd.DataFrame) -> Ints:
    """A number for each row, from 0, which is equal for rows whose features are all equal."""
    hashes = np.zeros(len(X), np.uint64)
    for count, (_, column) in enumerate(X.items(), 1):
        hashes ^= _numbers(column).view(np.uint64)
        # A float varies most in its high bits, and a product carries changes only upwards.
        hashes.byteswap(inplace=True)
        hashes *= _ODD_MULTIPLIER
        # In most tables a few columns tell all rows apart, and the rest need no look.
        if count in (3, 6, 12, 24) and _all_differ(hashes[:10_000]) and _all_differ(hashes):
            return np.arange(len(X))
    return np.asarray(pd.factorize(hashes)[0])


def arise_by_chance(X: pd.DataFrame, codes: Ints) -> bool:
    """Whether the table is so coarse that its copies (`codes`) need no other explanation.

    With the columns taken as independent, at least 1% of the rows must be expected to have a copy,
    and at least a tenth as many as do.
    """
    sizes = np.bincount(codes)[codes]
    enough = max(_RARE, np.mean(sizes > 1) / _MOST_TIMES_CHANCE)
    sample = slice(None, None, len(X) // _SAMPLED_ROWS + 1)
    chance = np.ones(len(sizes[sample]))
    for _, column in X.items():
        values = _numbers(column)
        ordered = np.sort(values)
        equal = ordered.searchsorted(values[sample], "right") - ordered.searchsorted(values[sample])
        # A finely measured value is not made likely by its own copies.
        own = sizes[sample] * (1 - _coarseness(ordered))
        chance *= (equal - own) / len(X)
        if np.mean(1 - (1 - chance) ** (len(X) - 1)) < enough:
            return False
    return True


def _all_differ(hashes: Ints) -> bool:
    return bool(np.diff(np.sort(hashes)).all())


def _numbers(column: pd.Series) -> Floats:
    """Floats whose bits are equal where the cells are. A missing cell is infinity."""
    if is_categorical(column.dtype):
        return np.asarray(column.array.codes, np.float64)
    values: Floats = column.to_numpy() + 0.0  # Turns -0 into 0.
    values[np.isnan(values)] = np.inf
    return values


def _coarseness(ordered: Floats) -> float:
    """About what share of the possible values occurs: 1 for ages in years, near 0 for weights."""
    gaps = np.diff(ordered[: ordered.searchsorted(np.inf)])
    gaps = gaps[gaps > 0]
    return float(gaps.min() / np.median(gaps)) if len(gaps) >= 10 else 1.0
