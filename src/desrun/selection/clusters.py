"""k-means on the selection set."""

import warnings

from sklearn.exceptions import ConvergenceWarning
from threadpoolctl import threadpool_limits

from desrun.core.arrays import Floats, Ints
from desrun.core.memo import shared
from desrun.neighbors import search
from desrun.selection.selection_set import SelectionSet


def cluster_centres(selection: SelectionSet, n_clusters: int) -> Floats:
    from sklearn.cluster import KMeans  # Slow to import, and few selectors need it.

    def fit() -> Floats:
        means = KMeans(min(n_clusters, len(selection)), n_init=1, random_state=selection.seed)
        # One thread, as the sums' rounding depends on how they are shared out.
        with threadpool_limits(1), warnings.catch_warnings():
            # Having fewer distinct rows than clusters is harmless.
            warnings.simplefilter("ignore", ConvergenceWarning)
            centres: Floats = means.fit(selection.X).cluster_centers_
        return centres

    return shared(lambda: ("centres", selection.X, n_clusters, selection.seed), fit)


def nearest_cluster(centres: Floats, X: Floats) -> Ints:
    return search(centres, X, 1).rows[:, 0]
