"""Runs with chosen figures, stored as the runner would store them."""

import hashlib
from html.parser import HTMLParser

import numpy as np

from desrun.store import FoldResult, RunWriter, run_folder


def store(
    folder,
    dataset,
    method,
    accuracies,
    settings=None,
    *,
    provenance=None,
    n_folds=None,
    columns=None,
    grids=None,
    labels=(["a", "a", "b"], ["a", "b", "b"]),
    probabilities=None,
):
    """`columns` are added to each fold's row; `labels` are each fold's true and predicted."""
    named = {"dataset": dataset, "method": method, "protocol": "3fold", "seed": 0}
    changed = list(settings or {})
    settings = named | (settings or {})
    provenance = {
        "code_version": "new",
        "desrun_code": "new",
        "started": "2020-01-02T00:00:00+00:00",
        "data_checksum": digest(dataset),
        "folds_checksum": digest(dataset, settings["protocol"], settings["seed"]),
        "cpu": "a CPU",
        "threads": 1,
        "changed": changed,
    } | (provenance or {})
    true, predicted = map(np.array, labels)
    writer = RunWriter(
        run_folder(folder, settings, digest(settings, provenance)),
        config=settings,
        settings=settings,
        provenance=provenance,
        classes=np.unique(true).tolist(),
        n_folds=n_folds or len(accuracies),
    )
    with writer.locked():
        for fold, accuracy in enumerate(accuracies):
            scores = {"fold": fold, "n_train": 200, "n_test": 100, "accuracy": accuracy}
            scores |= {"n_rules": None, "fit_seconds": 0.25, "predict_seconds": 0.125}
            grid = grids[fold] if grids else None
            rows = np.arange(len(true))
            scores |= columns or {}
            writer.add(FoldResult(scores, rows, true, predicted, grid, None, probabilities))
    return writer.path


def store_sweep(folder, n_datasets=3, **settings):
    """`good` beats `fair`, which beats `poor`, on every dataset."""
    for d in range(n_datasets):
        for method, level in (("poor", 0.5), ("good", 0.9), ("fair", 0.7)):
            accuracies = [level * (1 - d / 100) + noise for noise in (-0.01, 0, 0.01)]
            store(folder, f"d{d}", method, accuracies, settings)


def digest(*facts):
    return hashlib.sha256(repr(facts).encode()).hexdigest()


class Page(HTMLParser):
    """The tags, attribute names and pieces of text of some HTML."""

    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.texts = set(), set(), []
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.attributes.update(name for name, _ in attrs)

    def handle_data(self, data):
        self.texts.append(data)


def noisy_answers(noise):
    """True labels, predicted labels and probabilities (with ties) of 30 ill and 90 well rows."""
    true = np.repeat(["ill", "well"], [30, 90])
    evidence = np.where(true == "ill", 1, -1) + noise * np.random.default_rng(0).normal(size=120)
    ill = (np.floor(64 / (1 + np.exp(-evidence))) + 0.5) / 64
    return true, np.where(ill > 0.5, "ill", "well"), np.column_stack([ill, 1 - ill])
