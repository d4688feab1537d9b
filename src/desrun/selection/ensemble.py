"""The estimator that joins a pool, a selection set and a selector."""

from collections.abc import Iterator
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.utils import check_consistent_length, check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from desrun.core.arrays import Array, Floats, Ints
from desrun.core.contract import Classifier, Evaluation
from desrun.core.errors import InputError, check_choice, check_number
from desrun.core.parallel import chunks
from desrun.neighbors import METRICS, Metric
from desrun.pools import (
    HeldOut,
    Outputs,
    PoolData,
    PoolGenerator,
    Precomputed,
    PrecomputedPool,
    RandomSubspace,
    adopt_pool,
    is_ready,
    train_pool,
)
from desrun.selection.diversity import pool_diversity
from desrun.selection.explanation import explanation
from desrun.selection.grid import Grid
from desrun.selection.halves import group_codes, halve
from desrun.selection.methods.descola import DESCOLA
from desrun.selection.methods.majority import Majority
from desrun.selection.queries import Queries
from desrun.selection.scoring import count_correct, locate, map_decisions, probabilities
from desrun.selection.selection_set import SelectionSet
from desrun.selection.selector import Decision, Selector, check_selector

_BATCH_CELLS = 16_000_000  # Enough rows to repay each member's set-up, in bounded memory.


class DynamicEnsemble(Classifier):
    """For each query, `selector` decides which members of `pool` to trust. It does not scale X.

    selector
        `DESCOLA()` by default. Its settings left at "auto" get the values with the best
        leave-one-out accuracy on the selection set; ties go to the lowest k, v, then threshold.
    pool
        A generator (`RandomSubspace()` by default), a scikit-learn ensemble, a list of
        classifiers, or `Precomputed()`. If it comes fitted, all rows form the selection set.
    selection_set
        "half": half of the rows train the pool, and the rest judge it. "train": all rows do both.
        "crossfit": all rows do both, but no member is judged on a row that it has seen.
    metric, neighbourhood
        How a query's neighbours are found. "limited" keeps those within 1% of the way from its
        nearest row to its farthest, and fills the places left with the nearest.

    After `fit`: `pool_`, `selector_`, `selection_rows_` (positions in X) and `best_params_`.
    """

    def __init__(
        self,
        selector: Selector | None = None,
        pool: Any = None,
        selection_set: str = "half",
        metric: str = "euclidean",
        neighbourhood: str = "nearest",
        random_state: Any = None,
        n_jobs: int | None = -1,
    ) -> None:
        self.selector = selector
        self.pool = pool
        self.selection_set = selection_set
        self.metric = metric
        self.neighbourhood = neighbourhood
        self.random_state = random_state
        self.n_jobs = n_jobs

    def check_params(self) -> None:
        check_selector(self._selector())
        if isinstance(self.pool, PoolGenerator):
            self.pool.check_params()
        check_choice("selection_set", self.selection_set, ("half", "train", "crossfit"))
        check_number("n_jobs", self.n_jobs, -1024, whole=True, also=(None,))
        check_choice("metric", self.metric, METRICS)
        check_choice("neighbourhood", self.neighbourhood, ("nearest", "limited"))

    def fit(
        self,
        X: Any,
        y: Any,
        groups: Any = None,
        selection_rows: Any = None,
        column_sources: Any = None,
        outputs: Any = None,
    ) -> Self:
        """Train the pool, judge its members, and tune the selector.

        groups
            Rows of one group stay in one half, and are never each other's neighbours in tuning.
        selection_rows
            Positions of the rows to use as the selection half, in place of a random one.
        column_sources
            For one-hot data, each column's original feature, so that it counts as one.
        outputs
            The members' outputs for X, with `pool=Precomputed()`.
        """
        self.check_params()
        self.column_labels_ = _column_labels(X)
        X, y = validate_data(self, X, y, dtype=np.float64, order="C", ensure_min_samples=2)
        check_classification_targets(y)
        classes, codes = np.unique(y, return_inverse=True)
        groups = group_codes(groups, len(X))
        sources = np.arange(X.shape[1]) if column_sources is None else np.asarray(column_sources)
        names = getattr(self, "feature_names_in_", None)
        training = PoolData(X, codes, classes, np.arange(len(X)), names, sources)
        *seeds, selector_seed = check_random_state(self.random_state).randint(2**31 - 1, size=4)

        self.selector_ = clone(self._selector())
        held_out = self._fit_pool(training, groups, selection_rows, outputs, *map(int, seeds))
        self.classes_ = self.pool_.classes_
        rows = self.selection_rows_
        self.selection_ = SelectionSet(
            X[rows],
            np.searchsorted(self.classes_, classes).astype(np.int32)[codes[rows]],
            len(self.classes_),
            *held_out.outputs,
            groups=None if groups is None else groups[rows],
            metric=Metric.fit(self.metric, X[rows], sources),
            limited=self.neighbourhood == "limited",
            seed=int(selector_seed),
        )
        self.selector_.fit(self.selection_)
        self._tune(held_out)
        return self

    def predict_proba(self, X: Any, outputs: Any = None) -> Floats:
        """The class scores, scaled to sum to 1."""
        return np.concatenate(self._decide(lambda _, made: probabilities(made), X, outputs))

    def predict(self, X: Any, outputs: Any = None) -> Array:
        winners = self.predict_proba(X, outputs).argmax(axis=1)
        labels: Array = self.classes_[winners]
        return labels

    def explain(self, X: Any, outputs: Any = None) -> pd.DataFrame:
        """For each row: its neighbours, and the members' answers, competences and weights."""
        check_is_fitted(self)
        describe = partial(explanation, classes=self.classes_, selection_rows=self.selection_rows_)
        parts = self._decide(describe, X, outputs)
        return pd.concat(parts, ignore_index=True).reset_index(names="row")

    def evaluate(self, X: Any, y: Any, outputs: Any = None) -> Evaluation:
        """The pool's vote, oracle and diversity, and every setting's accuracy, on test rows."""
        check_is_fitted(self)
        check_consistent_length(X, y)
        truth = pd.Index(self.classes_).get_indexer(np.asarray(y))
        chosen, right, majority = self._chosen_grid(), np.zeros(self.grid_.size), 0
        correct, selected = [], []
        for rows, queries in self._batches(X, outputs, self.grid_):
            if self.grid_.values:
                right += count_correct(
                    self.selector_, queries, truth[rows], self.grid_, self.n_jobs
                )
            majority += count_correct(Majority(), queries, truth[rows], Grid(), self.n_jobs)[0]
            correct.append(queries.answers == truth[rows, None])
            selected += map_decisions(_count_selected, self.selector_, queries, chosen, self.n_jobs)
        measures = {
            "majority_accuracy": float(majority / len(truth)),
            "oracle_accuracy": float(np.concatenate(correct).any(axis=1).mean()),
            "mean_selected": sum(selected) / len(truth),
            **pool_diversity(np.concatenate(correct)),
        }
        if not self.grid_.values:
            return Evaluation(measures)
        accuracies = {"tuning_accuracy": self.tuning_accuracy_, "accuracy": right / len(truth)}
        return Evaluation(measures, self.grid_.frame().assign(**accuracies))

    def _selector(self) -> Selector:
        return DESCOLA() if self.selector is None else self.selector

    def _fit_pool(
        self, training: PoolData, groups: Ints | None, selection_rows: Any, outputs: Any,
        split_seed: int, pool_seed: int, fold_seed: int,
    ) -> HeldOut:  # fmt: skip
        """Set `pool_` and `selection_rows_`, and return the members' outputs on those rows."""
        source = self.selector_.own_pool or (RandomSubspace() if self.pool is None else self.pool)
        if outputs is not None and not isinstance(source, Precomputed):
            raise InputError("outputs= needs pool=Precomputed()")
        self.selection_rows_ = training.rows
        if is_ready(source):
            self.pool_ = adopt_pool(source, training, outputs)
            return HeldOut(self._outputs(training.X, outputs))
        if self.selection_set == "half":
            training, self.selection_rows_ = halve(training, groups, selection_rows, split_seed)
        self.pool_ = train_pool(source, training, pool_seed, self.n_jobs)
        if self.selection_set != "crossfit":
            return HeldOut(self._outputs(training.X[self.selection_rows_], None))
        supports, tuning = self.selector_.needs_supports, self._has_auto()
        return self.pool_.held_out(training, groups, supports, tuning, fold_seed, self.n_jobs)

    def _has_auto(self) -> bool:
        return "auto" in self.selector_.settings().values()

    def _tune(self, held_out: HeldOut) -> None:
        selection = self.selection_
        if self._has_auto() and selection.groups is not None and not selection.fewest_neighbours:
            raise InputError("the selection set is one group, so nothing can be tuned; fix k and v")
        self.grid_ = Grid.of(self.selector_.settings(), len(selection), selection.fewest_neighbours)
        self.tuning_accuracy_ = np.full(self.grid_.size, np.nan)
        if self.grid_.size > 1 and selection.fewest_neighbours:
            right = np.zeros(self.grid_.size)
            for rows in self._batch_rows(len(selection), self.grid_):
                queries = locate(
                    self.selector_, selection, selection.X[rows], held_out.outputs.take(rows),
                    self.grid_.depth, self.n_jobs, np.arange(rows.start, rows.stop),
                    None if held_out.retrained is None else held_out,
                )  # fmt: skip
                truth = selection.y[rows]
                right += count_correct(self.selector_, queries, truth, self.grid_, self.n_jobs)
            self.tuning_accuracy_ = right / len(selection)
        self.best_params_ = self.grid_.setting(int(self.tuning_accuracy_.argmax()))

    def _chosen_grid(self) -> Grid:
        return Grid({name: np.array([value]) for name, value in self.best_params_.items()})

    def _decide(self, read: Any, X: Any, outputs: Any) -> list[Any]:
        check_is_fitted(self)
        grid = self._chosen_grid()
        return [
            result
            for _, queries in self._batches(X, outputs, grid)
            for result in map_decisions(read, self.selector_, queries, grid, self.n_jobs)
        ]

    def _batches(self, X: Any, outputs: Any, grid: Grid) -> Iterator[tuple[slice, Queries]]:
        labels = _column_labels(X)
        X = validate_data(self, X, dtype=np.float64, order="C", reset=False)
        # scikit-learn compares only labels that are text.
        if labels and self.column_labels_ and labels != self.column_labels_:
            raise InputError("X must have the columns that fit had, in the same order")
        if outputs is not None and not isinstance(self.pool_, PrecomputedPool):
            raise InputError("outputs= needs pool=Precomputed()")
        given = None if outputs is None else self._outputs(X, outputs)
        for rows in self._batch_rows(len(X), grid):
            found = self._outputs(X[rows], None) if given is None else given.take(rows)
            yield (
                rows,
                locate(self.selector_, self.selection_, X[rows], found, grid.depth, self.n_jobs),
            )

    def _batch_rows(self, n_rows: int, grid: Grid) -> list[slice]:
        per_member = len(self.classes_) if self.selector_.needs_supports else 1
        cells = len(self.pool_) * per_member + 4 * grid.depth + len(self.classes_)
        return chunks(n_rows, _BATCH_CELLS // cells)

    def _outputs(self, X: Floats, given: Any) -> Outputs:
        if isinstance(self.pool_, PrecomputedPool):
            return self.pool_.read(given, len(X), self.selector_.needs_supports)
        return self.pool_.outputs(X, self.selector_.needs_supports, self.n_jobs)


def _column_labels(X: Any) -> list[str] | None:
    if not isinstance(X, pd.DataFrame):
        return None
    for name, kind in X.dtypes.items():
        if isinstance(kind, pd.StringDtype):
            raise InputError(
                f"column {name!r} holds text, but distances need numbers; put desrun.data.Encoder "
                "first, and give members that need the text as Precomputed outputs"
            )
    return [str(label) for label in X.columns]


def _count_selected(_: Queries, decision: Decision) -> int:
    return int(np.count_nonzero(decision.weights))
