"""DESlib's side of selection.py and scale.py. It runs in the peers' environment."""

import json
import sys
import time

import numpy as np
from deslib.des import KNORAU
from sklearn.ensemble import BaggingClassifier
from sklearn.neighbors import KNeighborsClassifier


def knora_u_seconds(data, pool_options, algorithm):
    def neighbours(n_neighbors, **_):
        return KNeighborsClassifier(n_neighbors, algorithm=algorithm)

    start = time.process_time()
    pool = BaggingClassifier(neighbours(1), random_state=0, **pool_options)
    pool.fit(data["X_pool"], data["y_pool"])
    model = KNORAU(pool, k=7, knn_classifier=neighbours, n_jobs=1)
    model.fit(data["X_selection"], data["y_selection"]).predict(data["X_test"])
    return time.process_time() - start


if __name__ == "__main__":
    path, options, algorithms, repeats = sys.argv[1], *map(json.loads, sys.argv[2:])
    data = dict(np.load(path))
    runs = [knora_u_seconds(data, options, each) for each in algorithms for _ in range(repeats)]
    print(json.dumps(min(runs)))
