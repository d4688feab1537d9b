"""Which confusion matrices a report shows."""

from functools import partial

import numpy as np

from desrun.report.draw import Confusion, Picture, confusion_matrices
from desrun.report.draw.confusion import MOST_LABELLED, MOST_SIDE_BY_SIDE
from desrun.report.figures.answers import first_seed, pooled, rows_drawn
from desrun.report.figures.panels import paged
from desrun.report.section import Section
from desrun.report.standings import Standings
from desrun.report.wording import some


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
        if room > 0 and (result := first_seed(standings, dataset, method)):
            chosen.append(result)
            room -= 1 if len(result.run.classes) <= MOST_SIDE_BY_SIDE else 3
    chosen.sort(key=lambda result: merits.index.get_loc(result.dataset))

    caption = f"on {rows_drawn(standings)}. Cells are shaded by their share of the true class."
    small = []
    large: dict[str, Picture] = {}
    for result in chosen:
        answers = pooled(result)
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


def _commonest_errors(matrix: Confusion) -> str:
    errors = np.where(np.eye(len(matrix.classes), dtype=bool), 0, matrix.counts)
    pairs = sorted(np.argwhere(errors).tolist(), key=lambda pair: -errors[pair[0], pair[1]])
    names = matrix.classes
    return some((f"{names[i]} as {names[j]} ({errors[i, j]})" for i, j in pairs), 8)
