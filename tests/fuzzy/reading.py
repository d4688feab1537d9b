"""An independent reader of exported JSON rules, a row and a condition at a time."""

import numpy as np
import pandas as pd


def degree(condition, cell):
    if pd.isna(cell):
        return condition["if_missing"]
    if "categories" in condition:
        held = float(str(cell) in condition["categories"])
    else:
        a, b, c, d = condition["corners"]
        rise = 1 if a is None else np.interp(cell, [a, b], [0, 1]) if a < b else cell >= b
        fall = 1 if d is None else np.interp(cell, [c, d], [1, 0]) if c < d else cell <= c
        held = float(min(rise, fall))
    return 1 - held if condition["negated"] else held


def firing(rule, row):
    return np.prod([degree(one, row[one["column"]]) for one in rule["conditions"]])


def scores(exported, X):
    result = np.tile(exported["intercepts"], (len(X), 1))
    for i, row in enumerate(X.to_dict("records")):
        for rule in exported["rules"]:
            k = exported["classes"].index(rule["class"])
            result[i, k] += rule["weight"] * firing(rule, row)
    return result
