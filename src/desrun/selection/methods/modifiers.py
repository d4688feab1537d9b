"""Changes that can be made to any selector."""

from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np

from desrun.core.arrays import Floats, Ints
from desrun.core.errors import check_number
from desrun.neighbors import Exclusion, Neighbours
from desrun.pools import Outputs
from desrun.selection.grid import Grid
from desrun.selection.methods.learning import subset
from desrun.selection.queries import Queries, running_sums
from desrun.selection.selection_set import SelectionSet, repeating_nearest
from desrun.selection.selector import CandidateClasses, Decision, Modifier, Selector, or_else


class FIRE(Modifier):
    """Frienemy pruning (Oliveira, Cavalcanti and Sabourin 2017).

    Only members that are right on neighbours of two different classes may be selected, if there
    are any. `k` is by default the inner selector's.
    """

    def __init__(self, selector: Selector, k: int | str | None = None) -> None:
        self.selector = selector
        self.k = k

    def decide(self, queries: Queries, grid: Grid) -> Decision:
        first_class = np.take_along_axis(queries.labels, queries.correct.argmax(axis=1), axis=1)
        crossing = queries.correct & (queries.labels[..., None] != first_class[:, None])
        before = True if queries.eligible is None else queries.eligible
        eligible = or_else((running_sums(crossing, grid.k) > 0) & before, before)
        return self.selector.decide(replace(queries, eligible=eligible), grid)


class HardnessShortcut(Modifier):
    """k-NN answers the easy queries, and the inner selector the rest (Cruz et al. 2018).

    A query is easy when less than the share `hardness` of its neighbours are outside their most
    common class. `safe_k` caps how many neighbours that is; `k` is by default the inner selector's.
    """

    def __init__(
        self,
        selector: Selector,
        hardness: float = 0.3,
        safe_k: int | None = None,
        k: int | str | None = None,
    ) -> None:
        self.selector = selector
        self.hardness = hardness
        self.safe_k = safe_k
        self.k = k

    @property
    def candidate_classes(self) -> CandidateClasses:
        return "any" if self.selector.candidate_classes == "any" else "neighbours"

    def check_params(self) -> None:
        super().check_params()
        check_number("hardness", self.hardness, 0, 1)
        check_number("safe_k", self.safe_k, 1, whole=True, also=(None,))

    def decide(self, queries: Queries, grid: Grid) -> Decision:
        inner = self.selector.decide(queries, grid)
        ks = np.minimum(grid.k, self.safe_k or grid.k)
        votes = queries.neighbour_votes(ks)
        easy = ((ks - votes.max(axis=2)) / ks < self.hardness)[..., None]
        scores = np.where(easy[..., None, None], votes[:, :, None, None], inner.scores)
        return Decision(scores, np.where(easy, 0, inner.weights), inner.reasons)


class BalancedNeighbourhood(Modifier):
    """Takes the neighbours equally from every class (Sierra et al. 2011).

    First comes the nearest row of each class, nearest first, then the second of each, and so on.
    `k` is by default the inner selector's.
    """

    def __init__(self, selector: Selector, k: int | str | None = None) -> None:
        self.selector = selector
        self.k = k

    def fit(self, selection: SelectionSet) -> None:
        self.selector.fit(_recast(selection, _Balanced))

    def neighbours(
        self, selection: SelectionSet, X: Floats, outputs: Outputs, depth: int,
        own_rows: Ints | None, n_jobs: int | None,
    ) -> Neighbours:  # fmt: skip
        def find(one_class: SelectionSet, count: int) -> Neighbours:
            return self.selector.neighbours(one_class, X, outputs, count, own_rows, n_jobs)

        return _class_by_class(find, selection, depth)

    def decide(self, queries: Queries, grid: Grid) -> Decision:
        if queries.own_rows is not None:  # The inner selector may now learn again, fold by fold.
            queries = replace(queries, selection=_recast(queries.selection, _Balanced))
        return self.selector.decide(queries, grid)


class _Balanced(SelectionSet):
    """For selectors that look at neighbourhoods while they learn."""

    def neighbours(
        self, X: Floats, depth: int, own_rows: Ints | None = None, n_jobs: int | None = 1
    ) -> Neighbours:
        return _class_by_class(lambda part, n: part.neighbours(X, n, own_rows, n_jobs), self, depth)


@dataclass(frozen=True)
class _OneClass(SelectionSet):
    """Some rows of a set, for queries whose `own_rows` are still numbered as in the whole."""

    all_groups: Ints | None = None

    def exclusion(self, own_rows: Ints | None) -> Exclusion | None:
        assert self.groups is not None
        assert self.all_groups is not None
        return None if own_rows is None else Exclusion(self.groups, self.all_groups[own_rows, None])


def _recast(selection: SelectionSet, kind: type[SelectionSet], **changes: Any) -> SelectionSet:
    parts = {field.name: getattr(selection, field.name) for field in fields(SelectionSet)}
    return kind(**parts | changes)


def _class_by_class(
    find: Callable[[SelectionSet, int], Neighbours], selection: SelectionSet, depth: int
) -> Neighbours:
    groups = selection.group_of_row
    whole = _recast(
        selection, _OneClass, groups=groups, all_groups=getattr(selection, "all_groups", groups)
    )
    # Enough rounds to fill every place, even when a query's own group is barred.
    sizes, needed = np.bincount(selection.y), depth + len(selection) - selection.fewest_neighbours
    n_rounds = next((n for n in range(1, depth) if np.minimum(sizes, n).sum() >= needed), depth)
    parts = []
    for label in np.flatnonzero(sizes):
        members = np.flatnonzero(selection.y == label)
        rows, distances = find(subset(whole, members), n_rounds)
        real = np.where(np.arange(n_rounds) > 0, rows != rows[:, :1], rows >= 0)
        parts.append((members[rows], distances, np.where(real, np.arange(n_rounds), depth)))
    rows, distances, rounds = map(np.hstack, zip(*parts, strict=True))
    places = np.minimum(np.arange(depth), rows.shape[1] - 1)
    order = np.arange(len(rows))[:, None], np.lexsort((rows, distances, rounds))[:, places]
    kept = (rounds[order] < depth) & (places == np.arange(depth))
    return repeating_nearest(Neighbours(rows[order].astype(np.int32), distances[order]), kept)
