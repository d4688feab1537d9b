"""Tables of significance tests, for the methods of one comparison."""

import math

from desrun.core.errors import InputError
from desrun.report import statistics
from desrun.report.comparison import Comparison
from desrun.report.results import Result, Results, count
from desrun.report.statistics import ALPHA, Outcome
from desrun.report.table import Cell, Heading, Number, Table

_MARKED = f"Marked: p ≤ {ALPHA}."
_WILCOXON_NEEDS = math.ceil(1 - math.log2(ALPHA))


def friedman_table(comparison: Comparison) -> Table:
    scores = comparison.scores
    n, k = scores.shape
    corrected, plain = (
        statistics.friedman(scores),
        statistics.friedman(scores, tie_correction=False),
    )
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
    if n < _WILCOXON_NEEDS:
        notes.append(
            f"With fewer than {_WILCOXON_NEEDS} datasets these p-values are rough, and Wilcoxon's "
            f"test cannot reach {ALPHA}."
        )
    rows: list[list[Cell]] = [[name, Number(s), _p(p)] for name, (s, p) in tests.items()]
    return Table("Do any methods differ?", ["test", "statistic", "p"], rows, notes=notes)


def control_table(comparison: Comparison) -> Table | None:
    scores, control = comparison.scores, comparison.control
    if control not in scores:
        return None
    holm = statistics.holm(scores, control)
    others = [method for method in scores if method != control]
    wilcoxon = [statistics.wilcoxon(scores, method, control).p for method in others]
    rows: list[list[Cell]] = []
    for method, p, adjusted in zip(
        others, wilcoxon, statistics.holm_adjusted(wilcoxon), strict=True
    ):
        by_rank = holm.loc[method]
        dunn = min(1, by_rank["p"] * len(others))
        figures = [
            Number(by_rank["z"]),
            _p(by_rank["p"], False),
            _p(by_rank["adjusted_p"]),
            _p(dunn),
        ]
        rows.append([method, *figures, _p(p, False), _p(adjusted)])
    header: list[Heading] = [
        "method",
        *(("mean ranks", name) for name in ("z", "p", "Holm p", "Bonferroni-Dunn")),
        *(("Wilcoxon", name) for name in ("p", "Holm p")),
    ]
    note = f"A positive z ranks below the control. Holm and Bonferroni-Dunn adjust p. {_MARKED}"
    return Table(f"Against {control}, across datasets", header, rows, notes=[note])


def pairs_table(comparison: Comparison) -> Table:
    scores = comparison.scores
    columns: dict[str, dict[str, str]] = {}
    gaps = []
    for name, procedure in (("Nemenyi", "nemenyi"), ("Dunn-Sidak", "dunn_sidak")):
        pairs = statistics.all_pairs(scores, procedure)
        beaten = pairs[pairs["significant"]].groupby("better", sort=False)["worse"].agg(list)
        columns[name] = {
            better: worse[0] + f" and the {len(worse) - 1} below it" * (len(worse) > 1)
            for better, worse in beaten.items()
        }
        gaps.append(f"{statistics.critical_difference(scores, procedure):.2f} ({name})")
    rows: list[list[Cell]] = [
        [method, *(cells.get(method) for cells in columns.values())]
        for method in scores
        if any(method in cells for cells in columns.values())
    ]
    return Table(
        "All pairs: which methods each one beats",
        ["method", *columns],
        rows or [["no pair differs", None, None]],
        notes=[f"At the {ALPHA} level, mean ranks must be more than {' or '.join(gaps)} apart."],
    )


def folds_table(results: Results, comparison: Comparison) -> Table | None:
    """Each method against the control, on each dataset alone."""
    rows: list[list[Cell]] = []
    notes = {f"Holm's adjustment is within each dataset. Marked: adjusted p ≤ {ALPHA}.": None}
    for dataset, scores in results.scores[comparison.methods].iterrows():
        scores = scores.dropna()
        if comparison.control not in scores:
            continue
        control = results.cells[dataset, comparison.control]
        gaps = 100 * (scores.drop(comparison.control) - scores[comparison.control])
        try:
            tests = [_test(results.cells[dataset, m], control, results.measure) for m in gaps.index]
        except InputError as error:
            notes[f"{dataset}: {error}."] = None
            continue
        adjusted = statistics.holm_adjusted([outcome.p for _, outcome in tests])
        for (method, gap), (test, (statistic, p)), holm in zip(
            gaps.items(), tests, adjusted, strict=True
        ):
            figures = [Number(statistic), _p(p, False), _p(holm)]
            rows.append([dataset, method, Number(gap, "+.2f"), test, *figures])
    header = ["dataset", "method", "difference", "test", "statistic", "p", "Holm p"]
    title = f"Against {comparison.control}, on each dataset"
    return (
        Table(title, header, rows, notes=list(notes), labels=2) if rows or len(notes) > 1 else None
    )


def _test(result: Result, control: Result, measure: str) -> tuple[str, Outcome]:
    a, b = result.fold_scores(measure), control.fold_scores(measure)
    if result.run.n_folds == 1:
        if measure != "accuracy":
            raise InputError("on a single split, only accuracy can be tested")
        n = int(result.mean("n_test"))
        return "proportions z", statistics.two_proportion_z(a.scores[0], b.scores[0], n)
    if result.run.settings["protocol"] == "5x2":
        return "5x2 F", statistics.five_by_two_f(a, b)
    test_to_train = result.mean("n_test") / result.mean("n_train")
    return "corrected t", statistics.corrected_resampled_t(a, b, test_to_train)


def _p(p: float, decides: bool = True) -> Number:
    return Number(p, ".3f" if p >= 0.001 else ".1g", best=decides and p <= ALPHA)
