"""`desrun explain`: a saved model's rules, or its reasons for each row of a file."""

import json
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

from desrun.cli.arguments import Parser
from desrun.cli.model_arguments import open_inputs, parse
from desrun.core.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

    from desrun.model.file import Model

_ROWS_AT_ONCE = 2000
_NOT_REASONS = {"row", "prediction", "neighbours", "distances", "neighbour_labels", "answers"}


def main(argv: list[str]) -> None:
    """Run the command with the arguments `argv`."""
    parser = Parser(
        prog="desrun explain",
        description="Show the model's rules; or, for each row of FILE, the rules that fired, or "
        "the neighbours and the members selected. Rows and members count from 1.",
    )
    options = parse(parser, argv, file_needed=False)
    model, rows = open_inputs(options)

    from desrun.cli.outputs import write_table  # Not at the top: --help must be quick.

    explainer: Any = model.explainer()
    has_rules = hasattr(explainer, "rules_text")
    if rows is None and options.output:
        if not has_rules:
            raise InputError(f"method={model.settings['method']} has no rules to write; add a FILE")
        explainer.export_rules(options.output)
    elif rows is None:
        _show(explainer.rules_text().split("\n") if has_rules else _overview(model))
    elif options.output:
        write_table(_counting_from_one(model.explain(rows)).map(_as_cell), options.output)
    else:
        for start in range(0, len(rows), _ROWS_AT_ONCE):
            part = rows.iloc[start : start + _ROWS_AT_ONCE]
            reasons = _counting_from_one(model.explain(part), start)
            if has_rules:
                _show(_rules(reasons, dict(enumerate(model.predict(part).tolist(), start + 1))))
            else:
                _show(_selections(reasons) if "neighbours" in reasons else _blends(reasons))


def _show(lines: Iterable[str]) -> None:
    from desrun.core.values import printable

    print("\n".join(map(printable, lines)))


def _counting_from_one(reasons: "pd.DataFrame", rows_before: int = 0) -> "pd.DataFrame":
    """The baseline, which is no rule, becomes rule 0."""
    reasons["row"] += rows_before
    for name in {"row", "rule"} & set(reasons.columns):
        reasons[name] += 1
    for name in {"neighbours", "selected"} & set(reasons.columns):
        reasons[name] = [[position + 1 for position in cell] for cell in reasons[name]]
    return reasons


def _as_cell(value: Any) -> Any:
    return json.dumps(value, ensure_ascii=False) if isinstance(value, list) else value


def _overview(model: "Model") -> Iterator[str]:
    from desrun.core.contract import findings

    chosen, title = findings(model.estimator).chosen, model.settings["method"]
    if n_rows := model.provenance.get("n_train"):
        title += f", trained on {n_rows:,} rows"
    yield title
    yield f"  features: {_listed(model.schema.features)}"
    yield f"  classes of {model.schema.target}: {_listed(model.classes_)}"
    yield from (f"  {key}: {value}" for key, value in model.settings.items())
    yield from (f"  chosen {key}: {value}" for key, value in chosen.items())
    if hasattr(blend := model.explainer(), "member_scores_"):
        for name, weight, score in blend.members_.itertuples(index=False):
            yield f"  member {name}: weight {weight:.2f}, held-out score {score:.3g}"
    if hasattr(model.explainer(), "explain"):
        yield "It decides row by row: add a FILE to see its reasons."


def _rules(reasons: "pd.DataFrame", labels: dict[int, Any]) -> Iterator[str]:
    shown = 0
    columns = ("row", "rule", "conditions", "class", "firing", "contribution")
    for row, rule, conditions, label, firing, added in zip(
        *(reasons[name].tolist() for name in columns), strict=True
    ):
        if row != shown:
            shown = row
            yield f"Row {row}: {labels[row]}"
        why = f"rule {rule}, firing {firing:.2f}: {conditions}" if rule else "baseline"
        yield f"  {added:+.3f} to {label}  {why}"


def _selections(reasons: "pd.DataFrame") -> Iterator[str]:
    measures = [name for name in reasons if name not in {*_NOT_REASONS, "selected"}]
    figures = (f"{name.replace('_', ' ').removesuffix('s')} {{:.3g}}" for name in measures)
    template = f"  member {{}} says {{}}: {_listed(figures)}"
    for line in reasons.to_dict("records"):
        yield f"Row {line['row']}: {line['prediction']}"
        near = zip(line["neighbours"], line["neighbour_labels"], line["distances"], strict=True)
        if places := [f"row {row} ({label}, at {distance:.3g})" for row, label, distance in near]:
            yield f"  neighbours in the training data: {_listed(places)}"
        if "selected" in line:
            members = list(zip(line["answers"], *(line[name] for name in measures), strict=True))
            yield from (template.format(at, *members[at - 1]) for at in line["selected"])
            yield f"  {len(line['selected'])} of {len(members)} members selected"


def _blends(reasons: "pd.DataFrame") -> Iterator[str]:
    for line in reasons.to_dict("records"):
        yield f"Row {line['row']}: {line['prediction']} ({line['probability']:.2f})"
        members = (line[name] for name in ("members", "answers", "supports", "weights"))
        for member, label, support, weight in zip(*members, strict=True):
            yield f"  {member} says {label}: support {support:.3g}, weight {weight:.3g}"


def _listed(items: Iterable[Any]) -> str:
    return ", ".join(map(str, items))
