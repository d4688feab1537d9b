"""Which methods can be ranked against each other: those that saw the same data and folds."""

from dataclasses import dataclass

import pandas as pd

from desrun.core.errors import InputError, check_choice
from desrun.report import statistics
from desrun.report.results import Results, count, some


@dataclass(frozen=True)
class Comparison:
    methods: list[str]
    """All that share these folds: the ranked ones, best first, then those with too few runs."""
    scores: pd.DataFrame
    """The ranked methods, best first, on the datasets that all of them have."""
    control: str

    @property
    def datasets(self) -> list[str]:
        return list(self.scores.index)

    @property
    def mean_ranks(self) -> pd.Series:
        return statistics.mean_ranks(self.scores)


def comparisons(results: Results, control: str | None = None) -> list[Comparison]:
    """One for each set of folds that two or more methods share, the largest first."""
    if control is not None:
        check_choice("--control", control, results.methods)
        if results.methods[control].is_bound:
            raise InputError(f"--control {control} is an upper bound, which is never tested")
    found = []
    for group in _same_folds(results):
        scores = statistics.complete_part(results.scores[group].dropna(how="all"))
        if scores.shape[1] > 1:
            keys = pd.DataFrame({"rank": statistics.mean_ranks(scores), "loss": -scores.mean()})
            order = list(keys.sort_values(["rank", "loss"]).index)
            methods = order + [method for method in group if method not in order]
            found.append(
                Comparison(methods, scores[order], control if control in group else order[0])
            )
    return sorted(found, key=lambda comparison: -comparison.scores.size)


def omissions(results: Results, found: list[Comparison]) -> list[str]:
    """Notes on what the ranks leave out, and why."""
    if results.scores.shape[1] < 2:
        return ["Ranks and tests need two or more methods."]
    grouped = {method for comparison in found for method in comparison.methods}
    notes = []
    if len(found) > 1:
        notes.append(
            "Only methods that saw the same folds (one protocol and seed) are ranked together, "
            f"which makes {len(found)} groups."
        )
    if alone := [method for method in results.scores if method not in grouped]:
        notes.append(
            f"Not ranked, as no other method has complete runs on the same folds: {some(alone)}."
        )
    for comparison in found:
        had = results.scores[comparison.methods].dropna(how="all").index
        if gaps := [dataset for dataset in had if dataset not in comparison.datasets]:
            kept = count(len(comparison.datasets), "dataset")
            notes.append(f"Ranks and means cover {kept}. Some methods lack {some(gaps)}.")
        if sparse := comparison.methods[comparison.scores.shape[1] :]:
            notes.append(f"Not ranked, as they lack too many datasets: {some(sparse)}.")
    return notes


def _same_folds(results: Results) -> list[list[str]]:
    groups: list[tuple[dict[str, str], list[str]]] = []
    coverage = results.scores.count().sort_values(ascending=False, kind="stable")
    for method in coverage.index:
        folds = {
            dataset: results.cells[dataset, method].run.provenance["folds_checksum"]
            for dataset in results.scores[method].dropna().index
        }
        for known, members in groups:
            common = folds.keys() & known.keys()
            if common and all(folds[dataset] == known[dataset] for dataset in common):
                known.update(folds)
                members.append(method)
                break
        else:
            groups.append((folds, [method]))
    return [members for _, members in groups]
