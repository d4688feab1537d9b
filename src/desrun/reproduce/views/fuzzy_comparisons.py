"""RandomFIS beside other authors' systems, and the rank tests of those comparisons."""

import pandas as pd

from desrun.report import statistics
from desrun.report.table import Cell, Heading, Number, ReportTable
from desrun.reproduce.published import printed
from desrun.reproduce.views.page import Part
from desrun.reproduce.views.sheet import ABSENT, Sheet, mean_row, over_seeds

_OWN = "randomfis"
_MEASURES = {"accuracy": ("Accuracy (%)", ".2f"), "rules": ("Rules", ".1f")}
_QUOTED = "Quoted: other authors' results as the thesis gives them, from other folds than ours."
_WITH_OURS = "with ours: our RandomFIS in place of the thesis's, beside the same quoted figures."


def comparison(sheet: Sheet) -> list[Part]:
    """Accuracy and rules of the quoted systems, beside the thesis's RandomFIS and ours."""
    parts: list[Part] = []
    for measure, (title, spec) in _MEASURES.items():
        if (published := _as_printed(sheet, measure)).isna().all(axis=None):
            continue
        header: list[Heading] = ["dataset"]
        header += [("RandomFIS", "published") if m == _OWN else ("quoted", m) for m in published]
        notes = [_QUOTED]
        if measure == "rules" and "misplaced_rules" in sheet.spec:
            published["put back"] = _published(sheet, measure)[_OWN]
            header.append(("RandomFIS", "put back"))
            moves = ", ".join(f"{a} to {b}" for a, b in sheet.spec["misplaced_rules"].items())
            notes.append(f"Four rows seem misplaced, in every column. put back moves {moves}.")
        rows: list[list[Cell]] = []
        comparable = []
        for dataset in sheet.datasets:
            theirs = [Number(value, spec) for value in published.loc[dataset]]
            ours = _ours(sheet, dataset, measure)
            rows.append([dataset, *theirs, ABSENT if dataset in sheet.absent else ours])
            if dataset not in sheet.absent:
                comparable.append([*theirs, ours])
        means: list[Cell] = [f"mean of {len(comparable)}", *mean_row(comparable)]
        footer = [means] if len(comparable) > 1 else []
        parts.append(ReportTable(title, [*header, ("RandomFIS", "ours")], rows, footer, notes))
    return parts


def ranks(sheet: Sheet) -> list[Part]:
    """Mean ranks and Friedman's test: as printed, recomputed, and with our figures."""
    scores = _scores(sheet)
    listed = printed("samudio2016_tests", table=sheet.number)
    means = [statistics.mean_ranks(table) for table in scores.values()]
    rows: list[list[Cell]] = [
        [_named(row.method), row.published, *(Number(each[row.method], ".4f") for each in means)]
        for row in listed.itertuples()
    ]
    tests = [statistics.friedman(table, tie_correction=False) for table in scores.values()]
    footer: list[list[Cell]] = [
        ["Friedman p", None, *(Number(test.chi_square.p, ".2g") for test in tests)],
        ["Iman-Davenport p", None, *(Number(test.iman_davenport.p, ".2g") for test in tests)],
    ]
    notes = ["Rank 1 is the highest accuracy, or the fewest rules.", _WITH_OURS]
    return [ReportTable("Mean ranks", ["system", "as printed", *scores], rows, footer, notes)]


def holm(sheet: Sheet) -> list[Part]:
    """Holm's test against the best ranked: as printed, recomputed, and with our figures."""
    listed = printed("samudio2016_tests", table=sheet.number)
    figures = listed.pivot(index="method", columns="statistic", values="published")
    rows: list[list[Cell]] = [
        [
            "as printed",
            listed["control"].iloc[0],
            name,
            *figures.loc[name, ["z", "p", "holm_threshold"]],
            None,
        ]
        for name in listed["method"].unique()
    ]
    for title, scores in _scores(sheet).items():
        tests = statistics.holm(scores)
        (control,) = scores.columns.difference(tests.index)
        for test in tests.itertuples():
            numbers = Number(test.z, ".6f"), Number(test.p, ".3g"), Number(test.threshold, ".5g")
            rows.append([title, control, test.Index, *numbers, "yes" if test.significant else "no"])
    header = ["figures", "control", "system", "z", "p", "threshold", "significant"]
    notes = [f"The control is the best ranked. All but {_OWN} are quoted.", _WITH_OURS]
    return [ReportTable("Each system against the control", header, rows, notes=notes, labels=3)]


def _named(method: str) -> str:
    return method if method == _OWN else f"{method} (quoted)"


def _as_printed(sheet: Sheet, measure: str) -> pd.DataFrame:
    rows = printed("samudio2016_comparison", table=sheet.source)
    table = rows.pivot(index="dataset", columns="method", values=measure)
    return table[rows["method"].unique()]


def _published(sheet: Sheet, measure: str) -> pd.DataFrame:
    """Each row under the dataset that it belongs to."""
    moves = sheet.spec.get("misplaced_rules", {}) if measure == "rules" else {}
    return _as_printed(sheet, measure).rename(index=moves)


def _ours(sheet: Sheet, dataset: str, measure: str) -> Number:
    column, factor = ("accuracy", 100) if measure == "accuracy" else ("n_rules", 1)
    values = (factor * result.mean(column) for result in sheet.seeds(dataset))
    return over_seeds(values, _MEASURES[measure][1])


def _scores(sheet: Sheet) -> dict[str, pd.DataFrame]:
    """What is ranked, higher being better: the thesis's figures, and those with ours put in."""
    measure = sheet.spec["measure"]
    published = _published(sheet, measure)
    ours = pd.Series({name: _ours(sheet, name, measure).value for name in sheet.present})
    with_ours = published.assign(**{_OWN: ours}).dropna()
    tables = [("published", published), ("published", published.loc[with_ours.index])]
    return {
        f"{title}, {len(table)} datasets": table if measure == "accuracy" else -table
        for title, table in [*tables, ("with ours", with_ours)]
        if len(table) > 1
    }
