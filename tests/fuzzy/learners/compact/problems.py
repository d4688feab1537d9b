import numpy as np
import pandas as pd


def mixed(n_rows, seed=0):
    """Three classes that need a trend, a sharp cut, a set of categories and a telling gap."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "trend": rng.normal(50, 10, n_rows),
            "dose": rng.lognormal(size=n_rows),
            "colour": rng.choice(list("abcdef"), n_rows),
            "asked": np.where(rng.random(n_rows) < 0.1, np.nan, rng.random(n_rows)),
        }
    )
    is_high = X["trend"] + 15 * X["colour"].isin(["b", "e"]) + rng.normal(0, 3, n_rows) > 55
    y = np.where((X["dose"] > 4) | X["asked"].isna(), "alert", np.where(is_high, "high", "low"))
    X.loc[rng.random(n_rows) < 0.05, "trend"] = np.nan
    return X, y
