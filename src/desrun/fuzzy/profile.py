"""What a rule model remembers of its training columns."""

from dataclasses import dataclass

import numpy as np

from desrun.core.arrays import Bools, Floats, Ints

N_QUANTILES = 64
_MOST_SORTED = 20_000


@dataclass(frozen=True)
class ColumnProfiles:
    """How each column that the rules use was distributed in training. It holds no whole row.

    Attributes
    ----------
    columns : ndarray of shape (n_used,)
        The columns' positions, in order.
    ranges : ndarray of shape (n_used, 2)
        The least and the greatest value.
    is_flag : ndarray of shape (n_used,)
        Whether the values were 0 and 1, and no other.
    quantiles : ndarray of shape (n_used, N_QUANTILES)
        Evenly spaced values, in order. Missing cells come last, as NaN, in their proportion.
    """

    columns: Ints
    ranges: Floats
    is_flag: Bools
    quantiles: Floats

    @classmethod
    def of(cls, values: Floats, columns: Ints) -> "ColumnProfiles":
        """The profiles of `columns`, from the training `values` (columns × rows)."""
        ranges, is_flag = np.empty((len(columns), 2)), np.zeros(len(columns), dtype=bool)
        for position, column in enumerate(columns):
            cells = values[column]
            ranges[position] = low, high = np.fmin.reduce(cells), np.fmax.reduce(cells)
            is_flag[position] = low == 0 and high == 1 and not ((cells > 0) & (cells < 1)).any()
        ordered = np.sort(values[columns, :: 1 + values.shape[1] // _MOST_SORTED], axis=1)
        ranks = (np.arange(N_QUANTILES) + 0.5) / N_QUANTILES * ordered.shape[1]
        return cls(columns, ranges, is_flag, ordered[:, ranks.astype(np.int64)])
