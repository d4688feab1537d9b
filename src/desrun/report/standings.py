"""The methods ranked by one measure. Only those that saw the same data and folds are compared."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean

import numpy as np
import pandas as pd

from desrun.core.arrays import Floats
from desrun.core.errors import InputError
from desrun.measures import Measure
from desrun.report import statistics
from desrun.report.measuring import score_runs
from desrun.report.results import Place, Result, Results
from desrun.report.wording import some


@dataclass(frozen=True)
class Comparison:
    """A group of methods that share their folds.

    Attributes
    ----------
    methods : list of str
        The ranked ones, best first, then those with too few runs.
    merits : DataFrame
        The ranked methods' scores, best first, on the datasets that all of them have. They are
        negated if lower is better.
    control : str
        The method that the rest are tested against.
    control_is_given : bool
        The user named it. Otherwise it is the best ranked.
    """

    methods: list[str]
    merits: pd.DataFrame
    control: str
    control_is_given: bool

    @property
    def datasets(self) -> list[str]:
        """Those that the ranks cover."""
        return list(self.merits.index)

    @cached_property
    def mean_ranks(self) -> pd.Series:
        """By method, best first."""
        return statistics.mean_ranks(self.merits)

    @cached_property
    def wilcoxon_pairs(self) -> pd.DataFrame:
        """Every pair's signed-rank test."""
        return statistics.wilcoxon_holm(self.merits)


class Standings:
    """The results, scored and ranked by one measure.

    Parameters
    ----------
    results : Results
    measure : Measure
    control : str, optional
        The method that the rest are tested against. By default, each group's best.
    order : sequence of str, optional
        The methods to show first.

    Attributes
    ----------
    folds : dict
        For each `Place`, each seed's run with its score in each fold.
    lacking : dict
        The runs without a score, by the reason.
    means, spreads : dict
        For each `Place`: the mean over the folds that have a score, then over the seeds; and the
        deviation.
    complete : DataFrame
        The means of the complete runs, as datasets by methods.
    scores : DataFrame
        Those that can be ranked, which the bounds cannot.
    comparisons : list of Comparison
        One for each set of folds that two or more methods share, the largest first.
    methods : list of str
        All, in the order in which they are shown.
    """

    def __init__(
        self,
        results: Results,
        measure: Measure,
        control: str | None = None,
        order: Sequence[str] = (),
    ) -> None:
        self.results, self.measure = results, measure
        scored, self.lacking = score_runs(results, measure)
        self.folds: dict[Place, dict[Result, Floats]] = {}
        for result, scores in scored.items():
            self.folds.setdefault((result.dataset, result.method.name), {})[result] = scores
        self.means, self.spreads = {}, {}
        for place, seeds in self.folds.items():
            defined = [scores[~np.isnan(scores)] for scores in seeds.values()]
            self.means[place] = fmean(scores.mean() for scores in defined)
            self.spreads[place] = results.spread(defined)
        real = [name for name, method in results.methods.items() if not method.is_bound]
        self.complete = results.frame(self.means)
        self.scores = self.complete[real]
        self.comparisons = self._compare(None if control is None else _control(results, control))
        chosen = [method for name in order for method in results.find("--order", name)]
        ranked = [method for comparison in self.comparisons for method in comparison.methods]
        self.methods = list(dict.fromkeys([*chosen, *ranked, *results.methods]))

    def overall(self, values: pd.DataFrame) -> pd.Series:
        """Each method's mean of `values` over its group's ranked datasets; NaN if it lacks any."""
        usual = self.comparisons[0].datasets if self.comparisons else list(self.results.datasets)
        means = values.loc[usual].mean(skipna=False)
        for comparison in self.comparisons[1:]:
            part = values.loc[comparison.datasets, comparison.methods]
            means[comparison.methods] = part.mean(skipna=False)
        return means

    def _compare(self, control: str | None) -> list[Comparison]:
        found = []
        for group in self._same_folds():
            scores = statistics.complete_part(self.scores[group].dropna(how="all"))
            if scores.shape[1] > 1:
                merits = self.measure.sign * scores
                keys = pd.DataFrame({"rank": statistics.mean_ranks(merits), "loss": -merits.mean()})
                order = list(keys.sort_values(["rank", "loss"]).index)
                methods = order + [method for method in group if method not in order]
                chosen = control if control in group else order[0]
                found.append(Comparison(methods, merits[order], chosen, control in group))
        return sorted(found, key=lambda comparison: -comparison.merits.size)

    def _same_folds(self) -> list[list[str]]:
        """Groups whose methods have, on each dataset, at least one seed's folds in common."""
        checksums: dict[str, dict[str, set[str]]] = defaultdict(dict)
        for (dataset, method), seeds in self.folds.items():
            if seen := {r.run.provenance["folds_checksum"] for r in seeds if r.run.complete}:
                checksums[method][dataset] = seen
        groups: list[tuple[dict[str, set[str]], list[str]]] = []
        for method in sorted(self.scores, key=lambda method: -len(checksums[method])):
            own = checksums[method]
            for known, members in groups:
                shared = {name: own[name] & known[name] for name in own.keys() & known.keys()}
                if shared and all(shared.values()):
                    known.update(own | shared)
                    members.append(method)
                    break
            else:
                groups.append((own, [method]))
        return [members for _, members in groups]


def _control(results: Results, name: str) -> str:
    meant = [name] if name in results.methods else results.find("--control", name)
    if len(meant) > 1:
        raise InputError(f"--control {name} could be any of {some(meant)}; give one of them")
    if results.methods[meant[0]].is_bound:
        raise InputError(f"--control {name} is an upper bound, which is never tested")
    return meant[0]
