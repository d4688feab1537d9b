"""Class scores taken apart into what each rule added."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from desrun.core.arrays import Array, Floats
from desrun.fuzzy.decision import member_say
from desrun.fuzzy.describe import premise_texts
from desrun.fuzzy.rulebase import RuleBase

if TYPE_CHECKING:
    from desrun.fuzzy.base import RuleClassifier

BASELINE = -1


def explain(model: "RuleClassifier", values: Floats) -> pd.DataFrame:
    """Columns: row, rule (its position in `rules_`), conditions, class, firing, contribution.

    The contributions to a row and class sum to its score. Rule -1, "(baseline)", is the part
    that no rule gave: an intercept, or the default answer where no rule fired.
    """
    parts, first_rule = [], 0
    baseline = np.zeros((values.shape[1], len(model.classes_)))
    for base in model.rule_bases_:
        scores = base.scores(values)
        say = member_say(scores, model.committee_, model.priors_) / len(model.rule_bases_)
        scale = np.divide(say, scores, out=np.ones_like(say), where=scores != 0)
        baseline += np.where(scores != 0, scale * base.intercepts, say + base.intercepts)
        for rows in base.row_chunks(len(scores), len(base)):
            row, rule, firing, strength = _fired(base, values, rows)
            classes = base.classes[rule]
            parts.append((row, rule + first_rule, classes, firing, strength * scale[row, classes]))
        first_rule += len(base)

    shown = baseline != 0
    silent = ~shown.any(axis=1)
    silent[np.concatenate([part[0] for part in parts])] = False
    shown[silent, model.priors_.argmax()] = True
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
            "class": model.classes_[classes],
            "firing": firing,
            "contribution": contribution,
        }
    )


def _fired(base: RuleBase, values: Floats, rows: slice) -> tuple[Array, Array, Array, Array]:
    """Row, rule, firing and the strength that counts, wherever a rule fires."""
    firings = base.firing(values, rows)
    rule, row = np.nonzero(firings)
    firing = firings[rule, row]
    strength = firing * base.weights[rule]
    if base.aggregation == "max":
        strongest = pd.Series(strength).groupby([row, base.classes[rule]]).idxmax()
        strength = np.where(np.isin(np.arange(len(rule)), strongest), strength, 0.0)
    return row + rows.start, rule, firing, strength
