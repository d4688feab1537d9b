"""Ex-fuzzy's CPU time, with its default settings, on the fold that compactfis.py has saved."""

import json
import sys
import time

import numpy as np
from ex_fuzzy import FuzzyRulesClassifier

fold = np.load(sys.argv[1])
X, y, train, test = fold["X"], fold["y"], fold["train"], fold["test"]
warm_up = np.random.default_rng(0).normal(size=(60, 3))
FuzzyRulesClassifier(n_gen=2, random_state=0).fit(warm_up, warm_up[:, 0] > 0)

start = time.process_time()
model = FuzzyRulesClassifier(random_state=0).fit(X[train], y[train])
seconds = time.process_time() - start
print(json.dumps({"seconds": seconds, "accuracy": 100 * model.score(X[test], y[test])}))
