"""A small made-up table with numbers, categories and gaps."""

import numpy as np
import pandas as pd


def patients(n_rows=90, seed=0):
    rng = np.random.default_rng(seed)
    state = np.arange(n_rows) % 3
    table = pd.DataFrame(
        {
            "pulse": rng.normal(70 + 9 * state, 6).round(1),
            "ward": np.array(["east", "west", "None"])[(state + (rng.random(n_rows) < 0.3)) % 3],
            "dose": rng.gamma(2 + state).round(2),
            "outcome": np.array(["home", "=stay", "überweisung"])[state],
        }
    )
    table.loc[::11, "dose"] = np.nan
    return table
