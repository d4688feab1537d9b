"""Fitting a selector to a trained pool: building the selection set, and scoring the settings."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from sklearn.base import clone

from desrun.core.arrays import Floats, Ints
from desrun.core.errors import InputError
from desrun.core.resampling import Sampler
from desrun.measures import Measure
from desrun.neighbors import Metric
from desrun.pools import HeldOut, Outputs, Pool, PoolData
from desrun.selection.grid import Grid
from desrun.selection.judging import JudgedRows, ResampledJudging
from desrun.selection.scoring import batches, locate
from desrun.selection.selection_set import SelectionSet
from desrun.selection.selector import Selector
from desrun.selection.tuning import Trial, score_grid


class FittedSelection(NamedTuple):
    """The selection set, its rows in X, the grid, and each setting's accuracy and score."""

    selection: SelectionSet
    rows: Ints
    grid: Grid
    accuracies: Floats
    scores: Floats


@dataclass(frozen=True)
class SelectorFit:
    """Fits `selector` in place. The fields are those of `DynamicEnsemble` and `SelectionSet`."""

    selector: Selector
    pool: Pool
    training: PoolData
    metric: str
    limited: bool
    measure: Measure
    positive: int | None
    seed: int
    n_jobs: int | None

    def on_rows(self, rows: Ints, outputs: Outputs | None = None) -> FittedSelection:
        """Judge the members, as they are, on `rows`. Their `outputs` there may be given."""
        if outputs is None:
            X = self.training.X[rows]
            outputs = self.pool.outputs(X, self.selector.needs_supports, self.n_jobs)
        return self._leaving_one_out(rows, HeldOut(outputs))

    def on_cross_fitted(self, rows: Ints, seed: int) -> FittedSelection:
        """Judge each of `rows` by members trained without it. `seed` draws their folds."""
        supports, groups = self.selector.needs_supports, self.training.groups
        held_out = self.pool.held_out(
            self.training, groups, supports, self._tunes(rows), seed, self.n_jobs
        )
        return self._leaving_one_out(rows, held_out.take(rows))

    def on_resampled(
        self, rows: Ints, sampler: Sampler, crossfit: bool, seed: int
    ) -> FittedSelection:
        """Judge the members on what `sampler` makes of `rows`. `seed` draws the folds."""
        judging = ResampledJudging(
            self.pool, self.training, rows, sampler, self.selector.needs_supports, seed, self.n_jobs
        )
        tuning = self._tunes(rows) and len(rows) > 1
        whole, folds = judging.cross_fitted(tuning) if crossfit else judging.as_trained(tuning)
        selection = self._fit(self.selector, whole, resampled=True)
        fewest = min((len(others.y) for others, _ in folds), default=0)
        grid = Grid.of(self.selector.settings(), len(selection), min(fewest, len(selection)))

        def trials() -> Iterator[Trial]:
            for others, real in folds:
                selector = clone(self.selector)
                own = self._fit(selector, others, resampled=True)
                queries = locate(selector, own, real.X, real.outputs, grid.depth, self.n_jobs)
                yield Trial(selector, queries, real.y)

        scores = self._score(trials(), grid, possible=fewest > 0)
        return FittedSelection(selection, whole.positions, grid, *scores)

    def _tunes(self, rows: Ints) -> bool:
        if "auto" not in self.selector.settings().values():
            return False
        if self.training.groups is not None and np.ptp(self.training.groups[rows]) == 0:
            raise InputError("the selection set is one group, so nothing can be tuned; fix k and v")
        return True

    def _leaving_one_out(self, rows: Ints, held_out: HeldOut) -> FittedSelection:
        judged = JudgedRows(self.training.X[rows], self.training.y[rows], rows, held_out.outputs)
        selection = self._fit(self.selector, judged, resampled=False)
        grid = Grid.of(self.selector.settings(), len(selection), selection.fewest_neighbours)
        retrained = None if held_out.retrained is None else held_out

        def trials() -> Iterator[Trial]:
            for part in batches(len(rows), self.selector, selection, grid):
                X, outputs = selection.X[part], held_out.outputs.take(part)
                own = np.arange(part.start, part.stop)
                queries = locate(
                    self.selector, selection, X, outputs, grid.depth, self.n_jobs, own, retrained
                )
                weights = None if selection.weights is None else selection.weights[part]
                yield Trial(self.selector, queries, selection.y[part], weights)

        possible = self._tunes(rows) and selection.fewest_neighbours > 0
        return FittedSelection(selection, rows, grid, *self._score(trials(), grid, possible))

    def _fit(self, selector: Selector, judged: JudgedRows, resampled: bool) -> SelectionSet:
        training, positions = self.training, judged.positions
        groups = None if training.groups is None else training.groups[positions]
        if resampled:
            # Copies of a row are one group, and an invented row is its own.
            invented = len(training.y) + np.arange(len(positions))
            groups = np.where(positions < 0, invented, positions if groups is None else groups)
        selection = SelectionSet(
            judged.X,
            judged.y.astype(np.int32),
            len(training.classes),
            *judged.outputs,
            groups=groups,
            metric=Metric.fit(self.metric, judged.X, training.column_sources),
            limited=self.limited,
            seed=self.seed,
            weights=None if training.weights is None else training.weights[positions],
            measure=self.measure,
            classes=training.classes,
            positive=self.positive,
        )
        selector.fit(selection)
        return selection

    def _score(self, trials: Iterable[Trial], grid: Grid, possible: bool) -> tuple[Floats, Floats]:
        if grid.size == 1 or not possible:
            return np.full(grid.size, np.nan), np.full(grid.size, np.nan)
        classes = self.training.classes
        return score_grid(trials, grid, self.measure, classes, self.positive, self.n_jobs)
