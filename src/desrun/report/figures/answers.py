"""Figures of the stored answers: ROC, precision-recall and calibration curves, and confusions."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from desrun.core.arrays import Bools, Floats
from desrun.measures import Answers
from desrun.measures.probabilities import threshold_counts
from desrun.report.draw import Confusion, Panel, Picture, Scale, Trace, chart, confusion_matrices
from desrun.report.draw.confusion import MOST_LABELLED, MOST_SIDE_BY_SIDE
from desrun.report.figures.panels import MOST_LINES, limit_note, paged
from desrun.report.results import Result
from desrun.report.section import Section
from desrun.report.standings import Standings
from desrun.report.wording import some

_POINTS_A_UNIT = 200
_CALIBRATION_BINS = 10
Curve = Callable[[Floats, Bools, Floats], tuple[Floats, Floats]]
"""From one class's probabilities, which rows are of it, and the rows' weights, to x and y."""


def roc_curve(scores: Floats, wanted: Bools, weights: Floats) -> tuple[Floats, Floats]:
    """The false and the true positive rate at each threshold."""
    hits, misses = threshold_counts(scores, wanted, weights)
    return np.append(0, misses / misses[-1]), np.append(0, hits / hits[-1])


def precision_recall_curve(scores: Floats, wanted: Bools, weights: Floats) -> tuple[Floats, Floats]:
    """Recall and precision in steps, so that the area below is the average precision."""
    hits, misses = threshold_counts(scores, wanted, weights)
    rises = np.diff(hits, prepend=0) > 0
    hits, misses = hits[rises], misses[rises]
    recall = np.append(0, hits / hits[-1])
    return np.repeat(recall, 2)[1:-1], np.repeat(hits / (hits + misses), 2)


def calibration_curve(scores: Floats, wanted: Bools, weights: Floats) -> tuple[Floats, Floats]:
    """In each tenth of the range: the mean probability, and the share of rows of the class."""
    bins = np.searchsorted(np.linspace(0, 1, _CALIBRATION_BINS + 1)[1:-1], scores)
    rows, said, found = (np.bincount(bins, weights * each) for each in (1, scores, wanted))
    return said[rows > 0] / rows[rows > 0], found[rows > 0] / rows[rows > 0]


_CURVES: dict[str, tuple[Curve, str, str, str]] = {
    "roc": (roc_curve, "ROC curves", "false positive rate", "true positive rate"),
    "precision-recall": (precision_recall_curve, "Precision-recall curves", "recall", "precision"),
    "calibration": (
        calibration_curve,
        "Calibration curves, in ten bins of equal width",
        "predicted probability",
        "observed share",
    ),
}


def curves_section(standings: Standings, most_panels: int) -> Section:
    """The three curves of the first few methods, for one class of each dataset."""
    results = standings.results
    runs: dict[str, dict[str, Result]] = {dataset: {} for dataset in results.datasets}
    for method in standings.methods:
        for dataset in results.datasets:
            result = _first_seed(standings, dataset, method)
            if result and result.run.has_probabilities:
                runs[dataset][results.titles[method]] = result
    available = [dataset for dataset in runs if runs[dataset]]
    # Curves say most about two classes, so those datasets come first.
    available.sort(key=lambda dataset: len(next(iter(runs[dataset].values())).run.classes) > 2)
    chosen = available[:most_panels]
    titles = [results.titles[method] for method in standings.methods]
    methods = [title for title in titles if any(title in runs[dataset] for dataset in chosen)]
    named = methods[:MOST_LINES]

    panels: dict[str, list[Panel]] = {stem: [] for stem in _CURVES}
    for dataset in chosen:
        answers = {name: _pooled(runs[dataset][name]) for name in named if name in runs[dataset]}
        if not answers:
            continue
        first = next(iter(answers.values()))
        label = _class_to_draw(first, standings.measure.label)
        rows = {name: _against_the_rest(each, label) for name, each in answers.items()}
        rows = {
            name: each for name, each in rows.items() if 0 < each[2][each[1]].sum() < each[2].sum()
        }
        for stem, (curve, *_) in _CURVES.items() if rows else ():
            traces = [Trace(name, *_thinned(*curve(*each))) for name, each in rows.items()]
            panels[stem].append(
                Panel(f"{results.datasets[dataset]}: {first.classes[label]}", traces)
            )

    pictures = {}
    for stem, (_, title, x, y) in _CURVES.items():
        caption = (
            f"{title}, for the class that each panel names against the rest, on "
            f"{_rows_drawn(standings)}."
        )
        scales = {"x": Scale(x, unit=True), "y": Scale(y, unit=True)}
        draw = partial(chart, **scales, named=named, diagonal=stem != "precision-recall")
        pictures |= paged(stem, caption, panels[stem], draw)
    notes = limit_note(len(panels["roc"]), len(available))
    if len(methods) > len(named):
        notes.append(
            f"Drawn for the first {len(named)} of {len(methods)} methods; --order chooses."
        )
    return Section("Curves", pictures, notes=notes)


def confusion_section(standings: Standings, most_panels: int) -> Section:
    """The confusion matrices of each dataset's best methods. A large one counts as three."""
    results = standings.results
    merits = (standings.measure.sign * standings.scores).dropna(how="all")
    turns = [
        (turn, dataset, method)
        for dataset, row in merits.iterrows()
        for turn, method in enumerate(
            row.dropna().sort_values(ascending=False, kind="stable").index
        )
    ]
    chosen, room = [], most_panels
    for _, dataset, method in sorted(turns, key=lambda each: each[0]):
        if room > 0 and (result := _first_seed(standings, dataset, method)):
            chosen.append(result)
            room -= 1 if len(result.run.classes) <= MOST_SIDE_BY_SIDE else 3
    chosen.sort(key=lambda result: merits.index.get_loc(result.dataset))

    caption = f"on {_rows_drawn(standings)}. Cells are shaded by their share of the true class."
    small, large = [], {}
    for result in chosen:
        answers = _pooled(result)
        n = len(answers.classes)
        counts = np.bincount(answers.truth * n + answers.predicted, minlength=n * n).reshape(n, n)
        title = (results.titles[result.method.name], results.datasets[result.dataset])
        matrix = Confusion(title, list(map(str, answers.classes)), counts)
        if n <= MOST_SIDE_BY_SIDE:
            small.append(matrix)
            continue
        words = f"Confusion matrix of {' on '.join(title)}, {caption}"
        if n > MOST_LABELLED:
            words += f" {n} classes. Commonest errors: {_commonest_errors(matrix) or 'none'}."
        large[f"confusion-large{len(large) + 1}"] = Picture(
            partial(confusion_matrices, [matrix]), words
        )
    pictures = paged("confusion", f"Confusion matrices, {caption}", small, confusion_matrices)
    note = (
        f"Drawn for {len(chosen)} of {len(turns)} results, each dataset's best first. A larger "
        "--panels draws more, and --where chooses."
    )
    notes = [note] if len(chosen) < len(turns) else []
    return Section("Confusion matrices", pictures | large, notes=notes)


def _first_seed(standings: Standings, dataset: str, method: str) -> Result | None:
    """None for a bound, or without a complete run."""
    for result in standings.results.cells.get((dataset, method), ()):
        if result.run.complete and not result.method.is_bound:
            return result
    return None


def _rows_drawn(standings: Standings) -> str:
    whose = "the first seed's" if standings.results.has_seeds else "all"
    return f"the test rows of {whose} folds together"


def _pooled(result: Result) -> Answers:
    folds = result.run.answers()

    def joined(name: str) -> np.ndarray | None:
        parts = [getattr(fold, name) for fold in folds]
        return None if parts[0] is None else np.concatenate(parts)

    arrays = {name: joined(name) for name in ("truth", "predicted", "probabilities", "weights")}
    return replace(folds[0], **arrays)


def _class_to_draw(answers: Answers, label: str | None) -> int:
    """The class that the measure names, or else the positive one, or else the rarest."""
    names = list(map(str, answers.classes))
    if label in names:
        return names.index(label)
    if answers.positive is not None:
        return answers.positive
    present = answers.counts.present
    return int(np.where(present > 0, present, np.inf).argmin())


def _against_the_rest(answers: Answers, label: int) -> tuple[Floats, Bools, Floats]:
    assert answers.probabilities is not None
    weights = np.ones(len(answers.truth)) if answers.weights is None else answers.weights
    return answers.probabilities[:, label], answers.truth == label, weights


def _thinned(x: Floats, y: Floats) -> tuple[Floats, Floats]:
    """Leave out points too close to their neighbours to be seen."""
    travelled = np.hypot(np.diff(x), np.diff(y)).cumsum()
    crosses = np.diff(np.floor(np.append(0, travelled) * _POINTS_A_UNIT)) > 0
    kept = np.append(True, crosses) | np.append(crosses, True)
    return x[kept], y[kept]


def _commonest_errors(matrix: Confusion) -> str:
    errors = np.where(np.eye(len(matrix.classes), dtype=bool), 0, matrix.counts)
    pairs = sorted(np.argwhere(errors).tolist(), key=lambda pair: -errors[pair[0], pair[1]])
    names = matrix.classes
    return some((f"{names[i]} as {names[j]} ({errors[i, j]})" for i, j in pairs), 8)
