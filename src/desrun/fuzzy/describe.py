"""Rules and terms for people and other programs: tables, text, CSV and JSON."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from desrun.core.errors import check_choice
from desrun.core.spreadsheet import write_csv
from desrun.fuzzy.model import RuleModel
from desrun.fuzzy.vocabulary import ConditionKind, Corners, Literal

JSON_VERSION = 1
_CORNERS = ("rises_from", "full_from", "full_to", "falls_to")


def premise_texts(model: RuleModel) -> list[str]:
    texts = {literal: _literal_text(model, literal) for literal in _used_literals(model)}
    return [" AND ".join(texts[position] for position in rule) for rule in _premises(model)]


def rule_table(model: RuleModel) -> pd.DataFrame:
    bases = model.members
    table = pd.DataFrame(
        {
            "conditions": pd.array(premise_texts(model), dtype="str"),
            "class": model.classes[np.concatenate([base.classes for base in bases])],
            "weight": np.concatenate([base.weights for base in bases]),
            "support": model.support,
            "confidence": model.confidence,
        }
    )
    if model.committee:
        table["member"] = np.repeat(np.arange(len(bases)), [len(base) for base in bases])
    return table


def term_table(model: RuleModel) -> pd.DataFrame:
    terms = {
        (literal.column, literal.corners, literal.name)
        for literal in _used_literals(model).values()
        if _needs_defining(model, literal)
    }
    rows = [
        (model.columns.names[column], name, _meaning(corners), *corners)
        for column, corners, name in sorted(terms)
    ]
    return pd.DataFrame(rows, columns=["column", "term", "meaning", *_CORNERS])


def as_text(model: RuleModel) -> str:
    lines, member = [], None
    for rule in rule_table(model).to_dict("records"):
        if rule.get("member") != member:
            member = rule["member"]
            lines.append(f"Member {member}:")
        lines.append(f"IF {rule['conditions']} THEN {rule['class']} ({_weight(rule['weight'])})")
    lines += ["", *_how_it_decides(model)]
    if terms := [f"{t.column} is {t.term}: {t.meaning}" for t in term_table(model).itertuples()]:
        lines += ["", "Terms (a term fades linearly from fully to not at all):", *terms]
    if blanks := [
        f"{_literal_text(model, literal)}: {literal.if_missing:g}"
        for literal in sorted(_used_literals(model).values(), key=lambda literal: literal[:2])
        if literal.if_missing and not np.isnan(literal.corners[0])
    ]:
        lines += [
            "",
            "How far a condition holds when its cell is missing (0 if unlisted):",
            *blanks,
        ]
    return "\n".join(lines) + "\n"


def as_sheet(model: RuleModel) -> pd.DataFrame:
    """The rule table, each row with its class's intercept and the meaning of its terms."""
    meanings = {
        position: f"{_literal_text(model, literal._replace(negated=False))}: "
        + _meaning(literal.corners)
        for position, literal in _used_literals(model).items()
        if _needs_defining(model, literal)
    }
    return rule_table(model).assign(
        intercept=np.concatenate([base.intercepts[base.classes] for base in model.members]),
        terms=["; ".join(filter(None, map(meanings.get, rule))) for rule in _premises(model)],
    )


def as_json(model: RuleModel) -> dict[str, Any]:
    """Everything needed to reproduce the model's scores."""
    literals = _used_literals(model)
    conditions = {position: _condition(model, literal) for position, literal in literals.items()}
    rules = rule_table(model).to_dict("records")
    return {
        "format_version": JSON_VERSION,
        "method": model.method,
        "classes": model.classes.tolist(),
        "priors": model.priors.tolist(),
        "intercepts": model.members[0].intercepts.tolist(),
        "aggregation": model.members[0].aggregation,
        "committee": model.committee,
        "n_members": len(model.members),
        "rules": [
            rule | {"conditions": [conditions[position] for position in premise]}
            for rule, premise in zip(rules, _premises(model), strict=True)
        ],
    }


def export(model: RuleModel, path: Path) -> None:
    suffix = path.suffix.lower()
    check_choice("the rule file's suffix", suffix, (".txt", ".csv", ".json"))
    if suffix == ".csv":
        write_csv(as_sheet(model), path)
    elif suffix == ".json":
        text = json.dumps(as_json(model), indent=2, ensure_ascii=False, default=str)
        path.write_text(text + "\n", encoding="utf-8")
    else:
        path.write_text(as_text(model), encoding="utf-8")


def _premises(model: RuleModel) -> list[list[Literal]]:
    return [premise for member in model.members for premise in member.literal_lists()]


def _used_literals(model: RuleModel) -> dict[Literal, Literal]:
    return {literal: literal for premise in _premises(model) for literal in premise}


def _literal_text(model: RuleModel, literal: Literal) -> str:
    return f"{model.columns.names[literal.column]} is {'not ' * literal.negated}{literal.name}"


def _needs_defining(model: RuleModel, literal: Literal) -> bool:
    """A category does not, nor does a cut such as "at least 4"."""
    return _is_numeric(model, literal) and literal.kind is ConditionKind.GRADED


def _is_numeric(model: RuleModel, literal: Literal) -> bool:
    return model.columns.categories[literal.column] is None and not np.isnan(literal.corners[0])


def _condition(model: RuleModel, literal: Literal) -> dict[str, Any]:
    column = model.columns.names[literal.column]
    condition = {"column": column, "term": literal.name, "negated": literal.negated}
    condition["if_missing"] = literal.if_missing
    if _is_numeric(model, literal):
        condition["corners"] = [x if np.isfinite(x) else None for x in literal.corners]
    else:  # The term "missing" lists no categories, for no known value is in it.
        names = model.columns.categories[literal.column] or []
        codes = {literal.corners[0], *literal.also}
        condition["categories"] = [name for code, name in enumerate(names) if code in codes]
    return condition


def _how_it_decides(model: RuleModel) -> list[str]:
    base = model.members[0]
    gathered = "largest" if base.aggregation == "max" else "sum of"
    lines = [f"A class scores the {gathered} weight × firing among its rules; the highest wins."]
    if model.committee:
        lines.append(f"Members score apart, and are combined by their {model.committee}.")
    if base.intercepts.any():
        pairs = zip(model.classes, base.intercepts, strict=True)
        lines.append(f"Scores start at: {', '.join(f'{k} {start:.2f}' for k, start in pairs)}.")
    default = np.lexsort((-model.priors, -base.intercepts))[0]
    return [*lines, f"If no rule fires: {model.classes[default]}."]


def _weight(weight: float) -> str:
    return f"{weight:.2f}" if weight >= 0.01 else f"{weight:.1g}"


def _meaning(corners: Corners) -> str:
    a, b, c, d = corners
    # Four digits of each slope's width, however far from zero the column lies.
    width = min(
        (high - low for low, high in ((a, b), (b, c), (c, d)) if low < high), default=np.inf
    )
    size = max(abs(corner) for corner in corners if np.isfinite(corner))
    digits = 12 if np.isinf(width) else 4 + int(np.log10(max(size / width, 1)))
    ta, tb, tc, td = (f"{float(f'{corner:.{digits}g}'):.15g}" for corner in corners)
    if np.isinf(b) or np.isinf(c):
        full = f"up to {tc}" if np.isinf(b) else f"from {tb}"
    else:
        full = f"at {tb}" if b == c else f"from {tb} to {tc}"
    below = [f"up to {ta}" if a < b else f"below {ta}"] if np.isfinite(a) else []
    above = [f"from {td}" if c < d else f"above {td}"] if np.isfinite(d) else []
    return f"fully {full}, not at all {' or '.join(below + above)}"
