"""Dividing the training rows between the pool and the selection set."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from desrun.core.arrays import Ints
from desrun.core.errors import InputError
from desrun.core.splitting import stratified_parts
from desrun.pools import PoolData


def group_codes(groups: Any, n_rows: int) -> Ints | None:
    if groups is None:
        return None
    codes: Ints = pd.factorize(np.asarray(groups).ravel())[0]
    if len(codes) != n_rows or codes.min() < 0:
        raise InputError(f"groups must name a group for each of the {n_rows} rows")
    return codes


def halve(training: PoolData, groups: Ints | None, given: Any, seed: int) -> tuple[PoolData, Ints]:
    """The pool's part of `training`, and the rows of the selection set."""
    if given is None:
        selected = stratified_parts(training.y, 2, np.random.default_rng(seed), groups) == 1
    else:
        selected = np.zeros(len(training.y), bool)
        selected[np.asarray(given)] = True
    if selected.all() or not selected.any():
        cause = (
            "selection_rows leaves one of them none" if given is not None else "there is one group"
        )
        raise InputError(f"the pool and the selection set each need rows, but {cause}")
    return replace(training, rows=np.flatnonzero(~selected)), np.flatnonzero(selected)
