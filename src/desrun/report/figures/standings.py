"""Figures of whole methods: their mean ranks, and their scores against what they cost."""

from functools import partial

import numpy as np
import pandas as pd

from desrun.core.arrays import Bools
from desrun.measures import Measure
from desrun.report import statistics
from desrun.report.draw import MOST_NAMED, Panel, Picture, Scale, Trace, chart, rank_diagram
from desrun.report.measuring import factor, heading
from desrun.report.section import Section
from desrun.report.significance import wilcoxon_needs
from desrun.report.standings import Comparison, Standings
from desrun.report.statistics import ALPHA
from desrun.report.wording import capitalised


def rank_section(standings: Standings, comparison: Comparison, suffix: str) -> Section:
    """The critical-difference diagrams by Nemenyi's test and by Wilcoxon-Holm."""
    title, merits = "Critical difference", comparison.merits
    if len(merits) < 2:
        note = "A critical-difference diagram and rank tests need two or more datasets."
        return Section(title, notes=[note])
    ranks = comparison.mean_ranks.rename(standings.results.titles)
    caption = (
        f"Mean ranks by {standings.measure.title} over {len(merits)} datasets, best on the left. "
        "A bar joins methods that"
    )
    by_nemenyi = _differing(statistics.all_pairs(merits), merits.columns)
    by_wilcoxon = _differing(comparison.wilcoxon_pairs, merits.columns)
    pictures = {
        f"critical-difference{suffix}": Picture(
            partial(rank_diagram, ranks, by_nemenyi, statistics.critical_difference(merits)),
            f"{caption} Nemenyi's test cannot tell apart at the {ALPHA} level.",
        ),
        f"wilcoxon-holm{suffix}": Picture(
            partial(rank_diagram, ranks, by_wilcoxon),
            f"{caption} Wilcoxon's signed-rank test, with Holm's adjustment over all pairs, cannot "
            f"tell apart at the {ALPHA} level.",
        ),
    }
    needed = wilcoxon_needs(len(comparison.wilcoxon_pairs))
    note = f"Wilcoxon-Holm needs {needed} datasets to tell any two of {len(ranks)} methods apart."
    return Section(title, pictures, notes=[note] if len(merits) < needed else [])


def cost_picture(standings: Standings, cost: Measure) -> Picture | None:
    """Each method's mean score against its mean `cost`, if two or more have both."""
    results, measure = standings.results, standings.measure
    compared = standings.comparisons[0].methods if standings.comparisons else []
    means = pd.DataFrame(
        {
            "cost": standings.overall(results.means(cost.name)),
            "score": standings.overall(standings.complete) * factor(measure),
        }
    )
    means = means.loc[[method for method in standings.methods if method in compared]].dropna()
    if len(means) < 2 or measure.name == cost.name:
        return None
    datasets = standings.comparisons[0].datasets
    title = (
        results.datasets[datasets[0]] if len(datasets) == 1 else f"Mean of {len(datasets)} datasets"
    )
    caption = f"{capitalised(measure.title)} against {cost.title}."
    named = standings.methods
    if len(named) > MOST_NAMED:
        named = list(means.index)
    if len(named) > MOST_NAMED:
        merits = measure.sign * means.sort_values("cost")["score"]
        unbeaten = set(merits.index[merits == merits.cummax()])
        named.sort(key=lambda method: method not in unbeaten)
        caption += " The methods that no cheaper one beats are named first."
    dots = [Trace(results.titles[dot.Index], [dot.cost], [dot.score]) for dot in means.itertuples()]
    log = 0 < 10 * means["cost"].min() < means["cost"].max()
    label = f"{cost.title} (log scale)" if log else cost.title
    x = Scale(label, log=log, least_span=means["cost"].max() / 2)
    y = Scale(heading(measure), least_span=means["score"].max() / 50)
    titles = [results.titles[method] for method in named]
    return Picture(partial(chart, [Panel(title, dots)], x, y, titles), caption)


def _differing(pairs: pd.DataFrame, methods: pd.Index) -> Bools:
    significant = pairs[pairs["significant"]]
    better, worse = (methods.get_indexer(significant[side]) for side in ("better", "worse"))
    differ = np.zeros((len(methods), len(methods)), dtype=bool)
    differ[better, worse] = differ[worse, better] = True
    return differ
