"""Samudio Legarda's tables by gamma, s and combination: cells of RandomFIS's stored grids."""

import itertools
import math
from collections.abc import Sequence
from typing import NamedTuple

import pandas as pd

from desrun.report.table import Cell, Heading, Number, ReportTable
from desrun.reproduce.published import printed
from desrun.reproduce.views.page import Part
from desrun.reproduce.views.sheet import ABSENT, Sheet, mean_row, over_seeds

_SIZES = (5, 7, 15)
_LARGE_SIZES = (8, 16, 32)
_COMBINATIONS = ("mean", "vote", "fusion")
_TITLES = {
    "accuracy": "Accuracy (%)",
    "reduction_factor": "The committee's rules divided by the fused rules",
    "rules": "Rules",
}


class _GridPoint(NamedTuple):
    gamma: str
    combination: str
    s: int


def combinations(sheet: Sheet) -> list[Part]:
    """Accuracy by the way of combining members and by their number."""
    columns = _settings(sheet, _COMBINATIONS)
    header = [(column.combination, f"s={column.s}") for column in columns]
    return [_table(sheet, "accuracy", columns, header)]


def fusion(sheet: Sheet, measure: str = "accuracy") -> list[Part]:
    """The fused model's `measure` by gamma and the number of members."""
    columns = _settings(sheet, ["fusion"])
    header = [(f"γ={column.gamma}", f"s={column.s}") for column in columns]
    return [_table(sheet, measure, columns, header)]


def reduction(sheet: Sheet) -> list[Part]:
    """How many times fewer rules fusion leaves."""
    return fusion(sheet, "reduction_factor")


def large(sheet: Sheet) -> list[Part]:
    """RandomFIS beside Chi-FRBCS-BigData on the large datasets."""
    measure = sheet.spec["measure"]
    # The two committees have the same rules.
    ours = _COMBINATIONS if measure == "accuracy" else ("mean", "fusion")
    systems = ("chi_bigdata_max", "chi_bigdata_ave", "randomfis_committee", "randomfis_expert")
    spec = ".2f" if measure == "accuracy" else ".0f"
    rows: list[list[Cell]] = []
    for dataset in sheet.datasets:
        grids, stand_in = _grids(sheet, dataset), []
        for s in _LARGE_SIZES:
            quoted = printed(
                "samudio2016_comparison", table=sheet.number, dataset=dataset, setting=s
            )
            figures = [Number(v, spec) for v in quoted.set_index("method")[measure][list(systems)]]
            cells = [_cell(grids, combination, s, measure, spec) for combination in ours]
            own = [ABSENT] * len(ours) if dataset in sheet.absent else cells
            rows.append([dataset, str(s), *figures, *own])
            if dataset in sheet.absent and sheet.used(dataset):
                stand_in.append([sheet.label(dataset), str(s), *[None] * len(systems), *cells])
        rows += stand_in
    header: list[Heading] = ["dataset", "parts or s"]
    header += [("quoted", "Chi max"), ("quoted", "Chi average")]
    header += [("published", "committee"), ("published", "fusion")]
    header += [
        ("ours", name if len(ours) == 3 else name.replace("mean", "committee")) for name in ours
    ]
    notes = [
        "Quoted: Chi-FRBCS-BigData's figures as the thesis gives them; we did not run it.",
        "We read the thesis's 8, 16 and 32 as RandomFIS's s, and use gamma = 0.8.",
    ]
    if measure == "rules":
        notes.append("The thesis prints thousands of rules to two decimals.")
    return [ReportTable(_TITLES[measure], header, rows, notes=notes, labels=2)]


def _settings(sheet: Sheet, combined: Sequence[str]) -> list[_GridPoint]:
    points = itertools.product(sheet.axes["method.gamma"], combined, _SIZES)
    return [_GridPoint(*point) for point in points]


def _table(
    sheet: Sheet, measure: str, columns: Sequence[_GridPoint], header: Sequence[Heading]
) -> ReportTable:
    # Tables 13 and 18 repeat cells, and hold some that are lost from the table that they repeat.
    cells = printed("samudio2016_grid").groupby(["dataset", "gamma", "combination", "s"])
    published = cells[measure].first()
    rows: list[list[Cell]] = []
    comparable: dict[str, list[list[Number]]] = {"published": [], "ours": []}
    for dataset in sheet.datasets:
        theirs = [Number(published[dataset, c.gamma, c.combination, str(c.s)]) for c in columns]
        rows.append([dataset, "published", *theirs])
        if dataset in sheet.absent:
            rows.append([dataset, "ours", *[ABSENT] * len(columns)])
            continue
        gammas = sheet.axes["method.gamma"]
        grids = {gamma: _grids(sheet, dataset, {"method.gamma": gamma}) for gamma in gammas}
        ours = [_cell(grids[c.gamma], c.combination, c.s, measure) for c in columns]
        rows.append([dataset, "ours", *ours])
        comparable["published"].append(theirs)
        comparable["ours"].append(ours)

    means = {kind: mean_row(of) for kind, of in comparable.items() if len(of) > 1}
    notes = []
    if any(
        isinstance(cell, Number) and math.isnan(cell.value) for row in rows[::2] for cell in row
    ):
        notes.append("A dash in a published row was not recovered from the thesis; the mean was.")
        n_printed = printed("samudio2016_grid", table=sheet.number)["dataset"].nunique()
        if len(sheet.present) == n_printed:
            means["published"] = [_printed_mean(sheet, column) for column in columns]
    footer: list[list[Cell]] = [
        [f"mean of {len(sheet.present)}", kind, *row] for kind, row in means.items()
    ]
    return ReportTable(
        _TITLES[measure], ["dataset", "figure", *header], rows, footer, notes, labels=2
    )


def _printed_mean(sheet: Sheet, column: _GridPoint) -> Number:
    wanted = {"method": column.combination, "setting": column.s}
    return Number(
        float(printed("samudio2016_means", table=sheet.number, **wanted)["published"].item())
    )


def _grids(sheet: Sheet, dataset: str, point: dict[str, str] | None = None) -> list[pd.DataFrame]:
    """For each seed, the means over folds by combination and s."""
    stored = (result.run.grid() for result in sheet.seeds(dataset, **point or {}))
    means = (grid.groupby(["combination", "s"]).mean() for grid in stored if grid is not None)
    return [grid.assign(accuracy=100 * grid["accuracy"], rules=grid["n_rules"]) for grid in means]


def _cell(
    grids: Sequence[pd.DataFrame], combination: str, s: int, measure: str, spec: str = ".2f"
) -> Number:
    return over_seeds((grid[measure].get((combination, s), math.nan) for grid in grids), spec)
