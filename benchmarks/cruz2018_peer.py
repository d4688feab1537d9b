"""DESlib's side of cruz2018.py. It runs in the peers' environment.

Each argument is one split's .npz file. Its result is written beside it, and not computed again.
"""

import json
import sys
import time
import warnings
from pathlib import Path

import numpy as np
from deslib.dcs import LCA, MCB, MLA, OLA, APosteriori, APriori, Rank
from deslib.des import DESP, KNOP, KNORAE, KNORAU, METADES
from scipy.stats import mode
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import BaggingClassifier
from sklearn.linear_model import Perceptron

SELECTORS = {
    "ola": OLA,
    "lca": LCA,
    "mla": MLA,
    "rank": Rank,
    "mcb": MCB,
    "a_priori": APriori,
    "a_posteriori": APosteriori,
    "knora_shrink": KNORAE,
    "knora_u": KNORAU,
    "des_p": DESP,
    "knop": KNOP,
    "meta_des": METADES,
}


def accuracies(split, timed):
    """One pool, shared by all the selectors."""
    seed, X_test, y_test = int(split["seed"]), split["X_test"], split["y_test"]
    member = CalibratedClassifierCV(Perceptron(max_iter=100))
    pool = BaggingClassifier(member, n_estimators=100, random_state=seed)
    pool.fit(split["X_pool"], split["y_pool"])
    if not timed:
        for each in pool:
            each.predict_proba = remembering(each.predict_proba)
    votes = np.array([each.predict(X_test) for each in pool])
    found = {"majority": np.mean(mode(votes).mode == y_test)}
    for name, selector in SELECTORS.items():
        model = selector(pool, k=7, random_state=seed, n_jobs=1)
        found[name] = model.fit(split["X_selection"], split["y_selection"]).score(X_test, y_test)
    return found


def remembering(predict_proba):
    """The same answers, computed once. Every selector asks every member about the same rows."""
    known = {}

    def answer(X):
        if (key := X.tobytes()) not in known:
            known[key] = predict_proba(X)
        return known[key]

    return answer


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    for path in map(Path, sys.argv[1:]):
        if not (saved := path.with_suffix(".json")).exists():
            split, started = dict(np.load(path)), time.process_time()
            found = accuracies(split, split["timed"])
            seconds = time.process_time() - started if split["timed"] else None
            saved.write_text(json.dumps({"accuracies": found, "seconds": seconds}))
    print(json.dumps([json.loads(Path(p).with_suffix(".json").read_text()) for p in sys.argv[1:]]))
