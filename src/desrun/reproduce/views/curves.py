"""Vriesmann's accuracy on nist along one setting, as a table or as a figure."""

import pandas as pd

from desrun.report.table import Cell, Heading, Number, ReportTable
from desrun.reproduce.published import printed
from desrun.reproduce.views.charts import line_chart
from desrun.reproduce.views.page import Image, Part
from desrun.reproduce.views.selection_accuracy import our_cells, variant_name, variants
from desrun.reproduce.views.selection_tests import rank_table, rank_tests
from desrun.reproduce.views.sheet import ABSENT, Sheet, over_seeds

_SYMBOLS = {"k": "k", "v": "v", "threshold": "Y"}
_BEST = "Accuracy is on the test rows, and any other setting is at its best on them."


def table(sheet: Sheet) -> list[Part]:
    """Accuracy at each value of the setting, published and ours, and any rank tests."""
    symbol, names = _SYMBOLS[sheet.spec["along"]], list(variants(sheet))
    label = f"ours, {sheet.label('nist')}"
    published, seeds = _published(sheet), _seeds(sheet)
    header: list[Heading] = [symbol]
    header += [("published", name) for name in names] + [(label, name) for name in names]

    def ours(name: str, at: int) -> Cell:
        if not sheet.used("nist"):
            return ABSENT
        return over_seeds(seeds[name].loc[at]) if at in seeds[name].index else None

    rows = [
        [str(at), *map(Number, values), *(ours(name, at) for name in names)]
        for at, values in published.iterrows()
    ]
    tuned: list[Cell] = ["tuned", *[None] * len(names), *our_cells(sheet, "nist", "tuned")]
    notes = [f"{_BEST} The last row chooses all settings without the test rows."]
    parts: list[Part] = [ReportTable("Accuracy (%)", header, rows, [tuned], notes)]
    if not (listed := rank_tests(sheet)).empty:
        scores = {"published": published, label: _means(seeds)}
        parts.append(rank_table("Rank tests over the values of k", listed, scores))
        parts.append(
            "The values of k share their test rows, so these tests overstate the evidence."
        )
    return parts


def figure(sheet: Sheet) -> list[Part]:
    """The published curves and ours, as two charts."""
    symbol = _SYMBOLS[sheet.spec["along"]]
    published, ours = _published(sheet), _means(_seeds(sheet))
    parts: list[Part] = []
    for name, title, curves, lack in (
        ("published", "Published: nist", published, "The thesis tabulates no such curves."),
        ("ours", f"Ours: {sheet.label('nist')}", ours, "We have no curves to show."),
    ):
        drawn = not curves.dropna(how="all").empty
        parts.append(
            Image(name, line_chart(curves, title, symbol, "accuracy (%)")) if drawn else lack
        )
    return [*parts, _BEST]


def _published(sheet: Sheet) -> pd.DataFrame:
    """The setting's values by variants; empty unless a table of the thesis holds the curves."""
    if sheet.source is None:
        return pd.DataFrame()
    rows = printed("vriesmann2012_nist_curves", table=sheet.source)
    at = rows["y" if sheet.spec["along"] == "threshold" else "k"].astype(int)
    names = list(map(variant_name, rows["method"], rows["metric"]))
    curves = rows.assign(at=at, name=names).pivot(index="at", columns="name", values="accuracy")
    return curves[list(variants(sheet))]


def _seeds(sheet: Sheet) -> dict[str, pd.DataFrame]:
    """For each variant, the setting's values by seeds."""
    return {
        name: pd.DataFrame(
            100 * result.grid.groupby(level=sheet.spec["along"]).max()
            for result in sheet.seeds("nist", **point)
            if result.grid is not None
        ).T
        for name, point in variants(sheet).items()
    }


def _means(seeds: dict[str, pd.DataFrame]) -> pd.DataFrame:
    return pd.DataFrame({name: curves.mean(axis=1) for name, curves in seeds.items()})
