"""Accurate members first, then the most diverse of those (Soares, Santana et al. 2006)."""

from typing import Any

import numpy as np

from desrun.core.arrays import Array, Bools, Floats, Ints
from desrun.core.errors import check_choice, check_number
from desrun.selection.choice import leading, share_of
from desrun.selection.clusters import cluster_centres, nearest_cluster
from desrun.selection.diversity import pairwise_diversity
from desrun.selection.methods.learning import Learner, subset
from desrun.selection.methods.static import check_scoring, member_scores
from desrun.selection.queries import Queries, running_sums
from desrun.selection.selection_set import SelectionSet
from desrun.selection.selector import CompetenceSelector

# 1 if a measure rises as members differ more, and -1 if it falls.
_DIRECTIONS = {"double_fault": -1, "q_statistic": -1, "error_ratio": 1}


class DiverseSelector(CompetenceSelector):
    """Keeps the `accurate_share` of the pool that is most accurate in the query's region. Of
    those, the `diverse_share` (of the pool too) that differs most from the other members votes,
    or the one that differs least if `more_diverse` is False.
    """

    accurate_share: float
    diverse_share: float
    diversity: str
    more_diverse: bool

    def check_params(self) -> None:
        super().check_params()
        check_number("accurate_share", self.accurate_share, 0, 1, above=True)
        check_number("diverse_share", self.diverse_share, 0, self.accurate_share, above=True)
        check_choice("diversity", self.diversity, _DIRECTIONS)
        check_choice("more_diverse", self.more_diverse, (True, False))

    def differences(self, queries: Queries, ks: Ints) -> Array:
        """Shaped as the competences: how much each member differs from the rest."""
        raise NotImplementedError

    def choose(self, competence: Array, queries: Queries, ks: Ints) -> Array:
        n_members = competence.shape[2]
        accurate = leading(competence, share_of(n_members, self.accurate_share))
        accurate &= competence > -np.inf
        differences = self.differences(queries, ks)
        count = share_of(n_members, self.diverse_share, np.ceil)
        # Of equals, the less accurate is the more diverse.
        if self.more_diverse:
            keys = (-np.arange(n_members), -competence, differences, accurate)
        else:
            keys = (np.arange(n_members), competence, -differences, accurate)
        chosen = np.zeros_like(accurate)
        order = np.lexsort(np.broadcast_arrays(*keys))
        np.put_along_axis(chosen, order[..., -count:], True, axis=2)
        return chosen & accurate

    def _differences(self, correct: Bools, ks: Ints) -> Array:
        """From (regions, rows, M), over the first k rows: each member's total with the others."""
        if self.diversity == "double_fault":
            # A mistake is shared with every other member that makes it, so no pairs are needed.
            wrong = ~correct
            return -running_sums(wrong * (wrong.sum(axis=2, keepdims=True) - 1.0), ks)
        others = ~np.eye(correct.shape[2], dtype=bool)
        pairs = (pairwise_diversity(correct[:, :k], self.diversity) for k in ks)
        totals = np.stack([np.where(others, pair, 0).sum(axis=2) for pair in pairs], axis=1)
        tied: Array = totals.round(9)  # Equal fractions are to tie.
        return tied * _DIRECTIONS[self.diversity]


class DESKNN(DiverseSelector):
    """The most diverse of the members that are most accurate on the k nearest rows vote.

    diversity
        "double_fault", "q_statistic" or "error_ratio".
    """

    def __init__(
        self,
        k: int | str = "auto",
        accurate_share: float = 0.5,
        diverse_share: float = 0.3,
        diversity: str = "double_fault",
        more_diverse: bool = True,
        voting: str = "hard",
    ) -> None:
        self.k = k
        self.accurate_share = accurate_share
        self.diverse_share = diverse_share
        self.diversity = diversity
        self.more_diverse = more_diverse
        self.voting = voting

    def cells_per_query(self, selection: SelectionSet) -> int:
        return 0 if self.diversity == "double_fault" else int(selection.outputs.shape[1]) ** 2

    def competence(self, queries: Queries, ks: Ints) -> Array:
        return queries.hits(ks) / ks[:, None]

    def differences(self, queries: Queries, ks: Ints) -> Array:
        return self._differences(queries.correct, ks)


class DESClustering(Learner, DiverseSelector):
    """As DESKNN, in the nearest of the selection set's `n_clusters` k-means clusters.

    scoring
        The name of the scikit-learn scorer that rates the members.
    """

    def __init__(
        self,
        n_clusters: int = 5,
        accurate_share: float = 0.5,
        diverse_share: float = 0.33,
        diversity: str = "double_fault",
        more_diverse: bool = True,
        scoring: str = "accuracy",
        voting: str = "hard",
    ) -> None:
        self.n_clusters = n_clusters
        self.accurate_share = accurate_share
        self.diverse_share = diverse_share
        self.diversity = diversity
        self.more_diverse = more_diverse
        self.scoring = scoring
        self.voting = voting

    @property
    def needs_supports(self) -> bool:
        return super().needs_supports or self.scoring != "accuracy"

    def check_params(self) -> None:
        super().check_params()
        check_number("n_clusters", self.n_clusters, 1, whole=True)
        check_scoring(self.scoring)

    def learn(self, selection: SelectionSet) -> dict[str, Floats]:
        centres = cluster_centres(selection, self.n_clusters)
        cluster_of = nearest_cluster(centres, selection.X)
        occupied = np.unique(cluster_of)
        clusters = [subset(selection, np.flatnonzero(cluster_of == at)) for at in occupied]
        differences = [self._differences(c.correct[None], np.array([len(c)])) for c in clusters]
        return {
            "centres": centres[occupied],
            "scores": np.array([[member_scores(cluster, self.scoring)] for cluster in clusters]),
            "differences": np.concatenate(differences),
        }

    def competence(self, queries: Queries, ks: Ints) -> Array:
        return self._in_cluster("scores", queries)

    def differences(self, queries: Queries, ks: Ints) -> Array:
        return self._in_cluster("differences", queries)

    def _in_cluster(self, name: str, queries: Queries) -> Array:
        def read(model: Any, part: Queries) -> Any:
            return model[name][nearest_cluster(model["centres"], part.X)]

        return self.consult(read, queries)
