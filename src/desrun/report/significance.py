"""Tables of significance tests, for the methods of one comparison."""

import math
from collections import defaultdict
from collections.abc import Collection
from dataclasses import replace

import numpy as np

from desrun.core.arrays import Floats
from desrun.core.errors import InputError
from desrun.report import statistics
from desrun.report.measuring import factor, figure
from desrun.report.results import Result
from desrun.report.standings import Comparison, Standings
from desrun.report.statistics import ALPHA, FoldScores, Outcome
from desrun.report.table import Cell, Heading, Named, Number, ReportTable
from desrun.report.wording import capitalised, count, some

_MARKED = f"Marked: p ≤ {ALPHA}."


def wilcoxon_needs(n_tests: int = 1) -> int:
    """The fewest datasets on which one of `n_tests` signed-rank tests can be significant."""
    return math.ceil(1 - math.log2(ALPHA / n_tests))


def friedman_table(standings: Standings, comparison: Comparison) -> ReportTable:
    """Whether any methods differ."""
    n, k = comparison.merits.shape
    corrected = statistics.friedman(comparison.merits)
    plain = statistics.friedman(comparison.merits, tie_correction=False)
    tests = {
        "Friedman, corrected for ties": corrected.chi_square,
        "Friedman, uncorrected": plain.chi_square,
        "Iman-Davenport F, uncorrected": plain.iman_davenport,
    }
    notes = [f"{count(k, 'method')} on {count(n, 'dataset')}. {_MARKED}"]
    if corrected.chi_square.p > ALPHA:
        notes.append("Friedman's test finds no difference, so read the further tests with care.")
    if k == 2:
        notes.append("With two methods Friedman's test only counts wins; prefer Wilcoxon's.")
    if n < wilcoxon_needs():
        notes.append(
            f"With fewer than {wilcoxon_needs()} datasets these p-values are rough, and Wilcoxon's "
            f"test cannot reach {ALPHA}."
        )
    rows: list[list[Cell]] = [[name, Number(s), _p(p)] for name, (s, p) in tests.items()]
    title = f"Do any methods differ in {standings.measure.title}?"
    return ReportTable(title, ["test", "statistic", "p"], rows, notes=notes)


def control_table(standings: Standings, comparison: Comparison) -> ReportTable | None:
    """Each method against the control, across datasets."""
    merits, control = comparison.merits, comparison.control
    if control not in merits:
        return None
    others = _rivals(standings, comparison)
    by_ranks = statistics.holm(merits, control).loc[others]
    wilcoxon = [statistics.wilcoxon(merits, method, control).p for method in others]
    n_tests = _n_tests(comparison, len(others))
    if comparison.control_is_given:
        wilcoxon_holm = list(statistics.holm_adjusted(wilcoxon))
    else:  # As in the table of all pairs.
        pairs = comparison.wilcoxon_pairs.itertuples()
        by_pair = {frozenset((pair.better, pair.worse)): pair.adjusted_p for pair in pairs}
        wilcoxon_holm = [by_pair[frozenset((method, control))] for method in others]
    rows: list[list[Cell]] = [
        [
            standings.results.titles[test.Index],
            Number(test.z),
            _p(test.p, decides=False),
            _p(holm),
            _p(min(1, test.p * n_tests)),
            _p(p, decides=False),
            _p(adjusted),
        ]
        for test, holm, p, adjusted in zip(
            by_ranks.itertuples(),
            _holm(by_ranks["p"], n_tests),
            wilcoxon,
            wilcoxon_holm,
            strict=True,
        )
    ]
    header: list[Heading] = [
        "method",
        *(("mean ranks", name) for name in ("z", "p", "Holm p", "Bonferroni-Dunn")),
        *(("Wilcoxon", name) for name in ("p", "Holm p")),
    ]
    note = f"A positive z ranks below the control. Holm and Bonferroni-Dunn adjust p. {_MARKED}"
    title = f"{_against(standings, comparison)}, across datasets"
    return ReportTable(title, header, rows, notes=[note, *_chosen_note(comparison)])


def bayesian_table(standings: Standings, comparison: Comparison, rope: float) -> ReportTable | None:
    """How probably each method is better than the control, as good, or worse."""
    merits, control, measure = comparison.merits, comparison.control, standings.measure
    if control not in merits:
        return None
    rows: list[list[Cell]] = []
    for method in _rivals(standings, comparison):
        posterior = statistics.bayesian_signed_rank(merits, method, control, rope)
        figures = [Number(share, best=share >= 1 - ALPHA) for share in posterior]
        rows.append([standings.results.titles[method], *figures])
    gap = f"{factor(measure) * rope:g}"
    if measure.is_percentage:
        gap += " point" if gap == "1" else " points"
    note = (
        "The probability that a method is better than the control, practically equivalent to it, "
        f"or worse. Scores within {gap} of each other are equivalent. "
        f"Marked: {1 - ALPHA} or more."
    )
    title = f"{_against(standings, comparison)}, by the Bayesian signed-rank test"
    return ReportTable(title, ["method", "better", "equivalent", "worse"], rows, notes=[note])


def pairs_table(standings: Standings, comparison: Comparison) -> ReportTable:
    """For each method, those that it beats by each test of all pairs."""
    merits, titles = comparison.merits, standings.results.titles
    by_ranks = {"Nemenyi": "nemenyi", "Dunn-Sidak": "dunn_sidak"}
    tests = {name: statistics.all_pairs(merits, procedure) for name, procedure in by_ranks.items()}
    tests["Wilcoxon-Holm"] = comparison.wilcoxon_pairs
    ranked = list(merits.columns)

    def in_short(worse: list[str], names: list[str]) -> str:
        if len(worse) > 2 and worse == ranked[-len(worse) :]:
            return f"{names[0]} and all below"
        return some(names, 3)

    columns = []
    for pairs in tests.values():
        beaten: dict[str, list[str]] = defaultdict(list)
        for pair in pairs[pairs["significant"]].itertuples():
            beaten[pair.better].append(pair.worse)
        columns.append(
            {
                better: Named(in_short(worse, [titles[m] for m in worse]), in_short(worse, worse))
                for better, worse in beaten.items()
            }
        )
    rows: list[list[Cell]] = [
        [titles[method], *(cells.get(method) for cells in columns)]
        for method in ranked
        if any(method in cells for cells in columns)
    ]
    gaps = " or ".join(
        f"{statistics.critical_difference(merits, procedure):.2f} ({name})"
        for name, procedure in by_ranks.items()
    )
    return ReportTable(
        f"All pairs: which methods each one beats in {standings.measure.title}",
        ["method", *tests],
        rows or [["no pair differs", None, None, None]],
        notes=[
            f"At the {ALPHA} level, mean ranks must be more than {gaps} apart. "
            "Below means with a worse mean rank."
        ],
    )


def folds_table(standings: Standings, comparison: Comparison) -> ReportTable | None:
    """Each method against the control, on each dataset alone."""
    results, control = standings.results, comparison.control
    rows: list[list[Cell]] = []
    notes = [f"Holm's adjustment is within each dataset. Marked: adjusted p ≤ {ALPHA}."]
    methods = [method for method in standings.methods if method in comparison.methods]
    for dataset, scores in standings.scores[methods].iterrows():
        if math.isnan(scores[control]):
            continue
        rivals = scores.dropna().index.drop(control)
        try:
            tests = [_test(standings, dataset, method, control) for method in rivals]
        except InputError as error:
            notes.append(f"{results.datasets[dataset]}: {error}.")
            continue
        adjusted = _holm([outcome.p for *_, outcome in tests], _n_tests(comparison, len(tests)))
        for method, (gap, test, outcome), holm in zip(rivals, tests, adjusted, strict=True):
            difference = figure(standings.measure, gap)
            sign = "+" if float(format(difference.value, difference.spec)) else "z"  # No -0.00.
            rows.append(
                [
                    results.datasets[dataset],
                    results.titles[method],
                    replace(difference, spec=sign + difference.spec),
                    test,
                    Number(outcome.statistic),
                    _p(outcome.p, decides=False),
                    _p(holm),
                ]
            )
    if not rows and len(notes) == 1:
        return None
    header = ["dataset", "method", "difference", "test", "statistic", "p", "Holm p"]
    title = f"{_against(standings, comparison)}, on each dataset"
    return ReportTable(title, header, rows, notes=notes + _chosen_note(comparison), labels=2)


def _test(
    standings: Standings, dataset: str, method: str, control: str
) -> tuple[float, str, Outcome]:
    """The mean difference on the folds that both have, and the test that suits those folds."""
    ours, theirs = (_by_split(standings.folds[dataset, name]) for name in (method, control))
    shared = [checksum for checksum in ours if checksum in theirs]
    both = np.array([np.concatenate([each[key] for key in shared]) for each in (ours, theirs)])
    both = both[:, np.isfinite(both).all(axis=0)]
    a, b = (FoldScores(name, x, "", "") for name, x in zip((method, control), both, strict=True))
    result = next(iter(standings.folds[dataset, method]))
    if len(a.scores) < 2 and standings.measure.name != "accuracy":
        raise InputError("on a single split, only accuracy can be tested")
    gap = float(np.mean(a.scores - b.scores))
    if len(a.scores) == 1:
        n = int(result.mean("n_test"))
        return gap, "proportions z", statistics.two_proportion_z(a.scores[0], b.scores[0], n)
    if result.run.settings["protocol"] == "5x2" and len(shared) == 1 and len(a.scores) == 10:
        return gap, "5x2 F", statistics.five_by_two_f(a, b)
    test_to_train = result.mean("n_test") / result.mean("n_train")
    return gap, "corrected t", statistics.corrected_resampled_t(a, b, test_to_train)


def _by_split(seeds: dict[Result, Floats]) -> dict[str, Floats]:
    """Fold scores by the folds' checksum. Seeds that test on the same rows are averaged."""
    splits = defaultdict(list)
    for result, scores in seeds.items():
        splits[result.run.provenance["folds_checksum"]].append(scores)
    return {checksum: np.mean(scores, axis=0) for checksum, scores in splits.items()}


def _n_tests(comparison: Comparison, n_rivals: int) -> int:
    """A control that was picked for its scores could have been any method, so all pairs count."""
    return n_rivals if comparison.control_is_given else math.comb(n_rivals + 1, 2)


def _holm(p_values: Collection[float], n_tests: int) -> Floats:
    """Holm's adjustment of some of `n_tests`. The others are taken to find nothing."""
    padded = np.append(list(p_values), np.ones(n_tests - len(p_values)))
    return statistics.holm_adjusted(padded)[: len(p_values)]


def _chosen_note(comparison: Comparison) -> list[str]:
    if comparison.control_is_given or len(comparison.methods) == 2:
        return []
    return [
        "The control was picked as the best, so p is adjusted for all pairs of methods. With "
        "--control, chosen beforehand, it is adjusted only for the pairs shown."
    ]


def _rivals(standings: Standings, comparison: Comparison) -> list[str]:
    return [m for m in standings.methods if m in comparison.merits and m != comparison.control]


def _against(standings: Standings, comparison: Comparison) -> str:
    control = standings.results.titles[comparison.control]
    return f"{capitalised(standings.measure.title)} against {control}"


def _p(p: float, decides: bool = True) -> Number:
    return Number(p, ".3f" if p >= 0.001 else ".1g", best=decides and p <= ALPHA)
