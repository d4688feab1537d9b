"""Figures of a measure against a setting: one that was swept, or k in the stored grids."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from desrun.core.errors import InputError, check_choice
from desrun.report.draw import MOST_NAMED, Panel, Scale, Trace, chart
from desrun.report.figures.panels import MOST_LINES, limit_note, paged
from desrun.report.measuring import factor, heading
from desrun.report.naming import UNSET, is_optional, shown, tagged
from desrun.report.results import Results
from desrun.report.section import Section
from desrun.report.standings import Standings
from desrun.report.wording import capitalised, file_stem, natural

_MOST_UNASKED = 3
Lines = list[dict[str, str]]
"""For each set of methods that differ in one setting alone: each method's value of it."""


def swept_settings(results: Results, asked: Sequence[str]) -> tuple[dict[str, Lines], list[str]]:
    """Choose the settings to plot against.

    Parameters
    ----------
    results : Results
    asked : sequence of str
        The user's choice. If it is empty, the first few numeric settings that vary are chosen.

    Returns
    -------
    chosen : dict
        Each setting's `Lines`.
    others : list of str
        The numeric settings that vary but were not chosen.
    """
    if not asked:
        tags = {key for method in results.methods.values() for key in method.tags}
        keys = sorted(tags - {"seed", "protocol"})
        if "protocol" in tags:
            keys.append("protocol.test_fraction")
        found = {key: lines for key in keys if (lines := _lines(results, key, numeric=True))}
        return dict(list(found.items())[:_MOST_UNASKED]), list(found)[_MOST_UNASKED:]
    known = sorted({key for result in results.shown for key in result.run.settings})
    chosen = {}
    for key in asked:
        check_choice("--against", key, known)
        chosen[key] = _lines(results, key, numeric=False)
        if not chosen[key]:
            advice = "add --separate-seeds" if key == "seed" else f"sweep it, as in -m {key}=A,B"
            raise InputError(f"--against {key}: no two methods differ in that alone; {advice}")
    return chosen, []


def sweep_sections(
    standings: Standings, swept: dict[str, Lines], most_panels: int, prefix: str
) -> Iterator[Section]:
    """For each swept setting, the mean over the datasets and then each dataset alone."""
    results, measure = standings.results, standings.measure
    stems: list[str] = []
    for key, all_lines in swept.items():
        place = {method: i for i, method in enumerate(standings.methods)}
        ordered = sorted(all_lines, key=lambda line: min(map(place.__getitem__, line)))
        lines = {_line_name(results, next(iter(line)), key): line for line in ordered}
        x, positions = _scale(key, [value for line in ordered for value in line.values()])
        panels = {}
        for dataset, name in results.datasets.items():
            if traces := _traces(standings, lines, positions, [dataset]):
                panels[dataset] = Panel(name, traces)
        drawn = list(panels.values())[:most_panels]
        notes = limit_note(len(drawn), len(panels))
        means = standings.complete[[m for line in ordered for m in line]]
        common = list(means.dropna(axis=1, how="all").dropna().index)
        if len(common) > 1 and (traces := _traces(standings, lines, positions, common)):
            drawn.insert(0, Panel(f"Mean of {len(common)} datasets", traces))
        title = f"{capitalised(measure.title)} against {key}"
        caption = f"{title}."
        if results.has_seeds:
            caption += " Bars reach one standard deviation between seeds each way."
        stems.append(file_stem(key, stems))
        draw = partial(chart, x=x, y=Scale(heading(measure)), named=list(lines)[:MOST_NAMED])
        pictures = paged(f"{prefix}-against-{stems[-1]}", caption, drawn, draw)
        yield Section(title, pictures, notes=notes)


def grid_section(standings: Standings, most_panels: int) -> Section:
    """Accuracy at each k, for the methods that tuned it."""
    results = standings.results
    grids = {
        dataset: {
            results.titles[method]: grid
            for method in standings.methods
            if (dataset, method) in results.cells
            and (grid := results.grid((dataset, method))) is not None
            and "k" in grid.index.names
        }
        for dataset in results.datasets
    }
    available = [dataset for dataset in grids if grids[dataset]]
    panels = []
    for dataset in available[:most_panels]:
        curves = {name: grid.groupby(level="k").max() for name, grid in grids[dataset].items()}
        traces = [Trace(name, curve.index, 100 * curve) for name, curve in curves.items()]
        panels.append(Panel(results.datasets[dataset], traces))
    drawn = {trace.name for panel in panels for trace in panel.traces}
    named = [results.titles[method] for method in standings.methods]
    if len(named) > MOST_LINES:  # Otherwise each method looks as it does in the other figures.
        named = [name for name in named if name in drawn]
    caption = (
        "Mean test accuracy at each neighbourhood size k, with any other setting of the grid at "
        "its best on test. The peak of a curve is therefore optimistic."
    )
    draw = partial(chart, x=Scale("k"), y=Scale("accuracy (%)"), named=named[:MOST_LINES])
    pictures = paged("grid-of-k", caption, panels, draw)
    return Section("Accuracy against k", pictures, notes=limit_note(len(panels), len(available)))


def _lines(results: Results, key: str, numeric: bool) -> Lines:
    stored = {result.method.name: result.run.settings.get(key) for result in results.shown}
    lines: dict[object, dict[str, str]] = defaultdict(dict)
    for name, method in results.methods.items():
        if key in method.settings:
            value = method.settings[key]
        elif key.startswith("protocol.") and stored[name] is not None:
            value = shown(stored[name])
        elif is_optional(key):
            value = shown(UNSET.get(key, "none"))
        else:
            continue
        if not numeric or _number(value) is not None:
            lines[tuple(_apart_from(key, method.settings).items())][name] = value
    return [line for line in lines.values() if len(set(line.values())) > 1]


def _apart_from(key: str, settings: dict[str, str]) -> dict[str, str]:
    """Another pool brings its own parameters, and a protocol's name follows from its own."""
    group = "protocol" if key.startswith("protocol.") else key
    return {k: v for k, v in settings.items() if k != group and not k.startswith(f"{group}.")}


def _line_name(results: Results, method: str, key: str) -> str:
    name = "all" if key == "method" else results.family_title(method)
    return tagged(name, _apart_from(key, results.methods[method].tags))


def _number(value: str) -> float | None:
    try:
        number = float(value)
    except ValueError:
        return None
    return number if math.isfinite(number) else None


def _scale(key: str, values: list[str]) -> tuple[Scale, dict[str, float]]:
    """The x axis, and where each value lies on it."""
    numbers = {value: number for value in values if (number := _number(value)) is not None}
    if numbers.keys() != set(values):
        categories = sorted(set(values), key=natural)
        return Scale(key, categories=categories), {name: i for i, name in enumerate(categories)}
    spaced = list(numbers.values())
    log = min(spaced) > 0 and max(spaced) > 5 * np.median(spaced)
    return Scale(f"{key} (log scale)" if log else key, log=bool(log)), numbers


def _traces(
    standings: Standings,
    lines: dict[str, dict[str, str]],
    positions: dict[str, float],
    datasets: list[str],
) -> list[Trace]:
    """Each line's means over `datasets`, at the values that were run on all of them."""
    scale, results = factor(standings.measure), standings.results
    means = scale * standings.complete.loc[datasets].mean(skipna=False).dropna()
    traces = []
    for name, line in lines.items():
        points = sorted((positions[value], m) for m, value in line.items() if m in means)
        if points:
            x, methods = zip(*points, strict=True)
            spread = None
            if results.has_seeds and len(datasets) == 1:
                spread = [scale * standings.spreads[datasets[0], method] for method in methods]
            traces.append(Trace(name, x, means[list(methods)].to_numpy(), spread))
    return traces
