"""Class scores taken apart into what each rule added."""

import numpy as np
import pandas as pd

from desrun.core.arrays import Array, Floats
from desrun.fuzzy.describe import premise_texts
from desrun.fuzzy.model import RuleModel
from desrun.fuzzy.rulebase import RuleBase

BASELINE = -1


def explain(model: RuleModel, values: Floats) -> pd.DataFrame:
    """Columns: row, rule (its position in `rules_`), conditions, class, firing, contribution.

    The contributions to a row and class sum to its score. Rule -1, "(baseline)", is the part
    that no rule gave: an intercept, or the default answer where no rule fired.
    """
    parts, first_rule = [], 0
    baseline = np.zeros((values.shape[1], len(model.classes)))
    for base in model.members:
        scores = base.scores(values)
        say = model.ballot(base, scores) / len(model.members)
        scale = np.divide(say, scores, out=np.ones_like(say), where=scores != 0)
        baseline += np.where(scores != 0, scale * base.intercepts, say + base.intercepts)
        for rows in base.row_chunks(len(scores), len(base)):
            row, rule, classes, firing, strength = _fired(base, values, rows)
            parts.append((row, rule + first_rule, classes, firing, strength * scale[row, classes]))
        first_rule += len(base)

    shown = baseline != 0
    silent = ~shown.any(axis=1)
    silent[np.concatenate([part[0] for part in parts])] = False
    shown[silent, model.priors.argmax()] = True
    row, classes = np.nonzero(shown)
    parts.append((row, np.full(len(row), BASELINE), classes, np.ones(len(row)), baseline[shown]))

    columns = [np.concatenate(column) for column in zip(*parts, strict=True)]
    order = np.lexsort((-columns[4], columns[1] == BASELINE, columns[0]))
    row, rule, classes, firing, contribution = (column[order] for column in columns)
    # Categorical, so that a rule's text is held once however many rows fire it.
    texts = pd.Categorical([*premise_texts(model), "(baseline)"])
    return pd.DataFrame(
        {
            "row": row,
            "rule": rule,
            "conditions": texts[rule],
            "class": model.classes[classes],
            "firing": firing,
            "contribution": contribution,
        }
    )


def _fired(base: RuleBase, values: Floats, rows: slice) -> tuple[Array, ...]:
    """Row, rule, class, firing and the strength that counts, wherever a rule fires."""
    rules, classes, weights = base.consequents
    firings = base.firing(values, rows)[rules]
    at, row = np.nonzero(firings)
    firing = firings[at, row]
    strength = firing * weights[at]
    if base.aggregation == "max":
        strongest = pd.Series(strength).groupby([row, classes[at]]).idxmax()
        strength = np.where(np.isin(np.arange(len(at)), strongest), strength, 0.0)
    fired = row + rows.start, rules[at], classes[at], firing, strength
    if base.stretched is None:
        return fired
    prefixes, origins = base.stretched
    row, prefix, *rest = _fired(prefixes, values, rows)
    silent = ~np.isin(row, fired[0][strength != 0])
    pairs = zip(fired, (row, origins[prefix], *rest), strict=True)
    return tuple(np.concatenate([whole, stretched[silent]]) for whole, stretched in pairs)
