"""A model, and its reasons for each row, as lines of text."""

from collections.abc import Iterable, Iterator
from itertools import groupby, repeat
from operator import itemgetter
from typing import Any

import pandas as pd

from desrun.core.contract import findings
from desrun.fuzzy.describe import percentage
from desrun.model.model import Model

# A rule that did not fire is shown only if it is among this many strongest reasons.
_LEADING_REASONS = 5
_NOT_MEASURES = {
    *("row", "prediction", "probability", "neighbours", "distances", "neighbour_labels"),
    *("answers", "selected"),
}

Line = dict[Any, Any]


def overview(model: Model) -> Iterator[str]:
    """A rule model's rules, or any other model's columns and settings."""
    explainer, chosen = model.explainer(), findings(model.estimator).chosen
    if explainer is not None and hasattr(explainer, "rules_text"):
        yield from explainer.rules_text().splitlines()
        steps = {key: model.settings.get(key) for key in ("calibration", "decision", "costs")}
        steps["threshold"] = chosen.get("decision_threshold")
        if listed := [f"{key}={value}" for key, value in steps.items() if value is not None]:
            yield from ("", f"The rules' probabilities then go through: {_listed(listed)}.")
        return
    title = model.settings["method"]
    if n_rows := model.provenance.get("n_train"):
        title += f", trained on {n_rows:,} rows"
    yield title
    yield f"  features: {_listed(model.schema.features)}"
    yield f"  classes of {model.schema.target}: {_listed(model.classes_)}"
    yield from (f"  {key}: {value}" for key, value in model.settings.items())
    yield from (f"  chosen {key}: {value}" for key, value in chosen.items())
    if explainer is not None and hasattr(explainer, "member_scores_"):
        for name, weight, score in explainer.members_.itertuples(index=False):
            yield f"  member {name}: weight {weight:.2f}, held-out score {score:.3g}"
    if hasattr(explainer, "explain"):
        yield "It decides row by row: add a FILE to see its reasons."


def reason_lines(reasons: pd.DataFrame, ids: pd.DataFrame) -> Iterator[str]:
    """The `reasons` from `Model.explain`, with rows counted from 1, each row under its `ids`."""
    describe = _rules if "rule" in reasons else _selection if "neighbours" in reasons else _blend
    columns = {str(name): cells.tolist() for name, cells in reasons.items()}
    # DataFrame.to_dict takes five times as long.
    records = map(dict, map(zip, repeat(tuple(columns)), zip(*columns.values(), strict=True)))
    for row, group in groupby(records, itemgetter("row")):
        lines = list(group)
        names = _listed(f"{name} {ids[name].iat[row - 1]}" for name in ids)
        title = f"Row {row} ({names})" if names else f"Row {row}"
        certainty = f" ({lines[0]['probability']:.2f})" if describe is _blend else ""
        yield f"{title}: {lines[0]['prediction']}{certainty}"
        yield from describe(lines)


def _rules(lines: list[Line]) -> Iterator[str]:
    certainty = f"  probability {percentage(lines[0]['probability'])}"
    if "typical_probability" in lines[0]:
        certainty += f" (a typical row: {percentage(lines[0]['typical_probability'])})"
    yield certainty
    for rank, line in enumerate(lines):
        if not line["rule"] or not (line["firing"] or rank < _LEADING_REASONS):
            continue
        side = "for" if line["effect"] >= 0 else "against"
        rule = f"rule {line['rule']}, IF {line['conditions']} THEN {line['class']}"
        yield f"  {abs(line['effect']):.2f} {side:<7}  {rule}"
        inputs = f"{line['inputs']}, " if line["inputs"] else ""
        firing = f"firing {line['firing']:.2f} (typically {line['typical_firing']:.2f})"
        added = f", adds {line['contribution']:.2f}" if line["firing"] else ""
        yield f"{'':16}{inputs}{firing}{added}"
    if not any(line["rule"] and line["firing"] for line in lines):
        yield "  No rule fires, so the baseline decides."


def _selection(lines: list[Line]) -> Iterator[str]:
    (line,) = lines
    near = zip(line["neighbours"], line["neighbour_labels"], line["distances"], strict=True)
    if places := [f"row {row} ({label}, at {distance:.3g})" for row, label, distance in near]:
        yield f"  neighbours in the training data: {_listed(places)}"
    if "selected" in line:
        measures = [name for name in line if name not in _NOT_MEASURES]
        for member in line["selected"]:
            figures = (
                f"{name.replace('_', ' ').removesuffix('s')} {line[name][member - 1]:.3g}"
                for name in measures
            )
            yield f"  member {member} says {line['answers'][member - 1]}: {_listed(figures)}"
        yield f"  {len(line['selected'])} of {len(line['answers'])} members selected"


def _blend(lines: list[Line]) -> Iterator[str]:
    (line,) = lines
    members = (line[name] for name in ("members", "answers", "supports", "weights"))
    for member, label, support, weight in zip(*members, strict=True):
        yield f"  {member} says {label}: support {support:.3g}, weight {weight:.3g}"


def _listed(items: Iterable[object]) -> str:
    return ", ".join(map(str, items))
