"""One fold: encode, fit, predict, score."""

from typing import Any

import numpy as np

from desrun.core.arrays import Array, Ints
from desrun.core.contract import Evaluation, answer
from desrun.core.memo import Memo, shared
from desrun.data import Dataset, Split
from desrun.experiment.job import Job
from desrun.experiment.plan import Plan
from desrun.measures import Answers, score_all
from desrun.model.fitting import (
    Progress,
    fit_encoder,
    fit_estimator,
    fresh_estimator,
    training_rows,
)
from desrun.store import FoldResult

_ORACLE_MEASURES = ("majority_accuracy", "oracle_accuracy")
_SHARED_CELLS = 1_000_000  # Larger tables would crowd out neighbours, which cost far more to find.


def run_fold(plan: Plan, fold: int, memo: Memo, progress: Progress | None = None) -> FoldResult:
    """The timings cover the method alone, as if nothing had been shared with it through `memo`."""
    job, dataset, split = plan.job, plan.dataset, plan.folds[fold]
    true = dataset.y[split.test]
    # Each fold draws its own pool, so that a run's mean does not hang on one lucky draw.
    seed = int(np.random.SeedSequence([job.seed, fold]).generate_state(1)[0] >> 1)
    estimator = fresh_estimator(job.method.estimator, seed, job.n_jobs)
    with memo.active():
        X_train, X_test, column_sources = _inputs(job, dataset, split)
        started = memo.clock()
        fit_estimator(estimator, X_train, dataset, split, column_sources, progress)
        fitted = memo.clock()
        predicted, shares = answer(estimator, X_test)
        answered = memo.clock()
        evaluate = getattr(estimator, "evaluate", None)
        evaluation = evaluate(X_test, true) if evaluate else Evaluation()
        if job.method.bound:
            reachable = (estimator.pool_.predict(X_test) == true[:, None]).any(axis=1)
            predicted = np.where(reachable, true, predicted)
            evaluation = Evaluation({key: evaluation.measures[key] for key in _ORACLE_MEASURES})

    if job.method.bound or (shares is not None and shares.shape[1] != len(plan.classes)):
        shares = None
    scores = {
        "dataset": dataset.name,
        "method": plan.settings["method"],
        "pool": plan.settings.get("pool", "none"),
        "protocol": plan.settings["protocol"],
        "seed": job.seed,
        "fold": fold,
        "n_train": len(X_train),
        "n_test": len(true),
        "n_features": dataset.n_features,
        "n_classes": len(plan.classes),
        "n_missing": dataset.n_missing,
        **score_all(
            Answers(*np.searchsorted(plan.classes, [true, predicted]), plan.classes, shares)
        ),
        "n_rules": getattr(estimator, "n_rules_", None),
        "fit_seconds": round(fitted - started, 6),
        "predict_seconds": round(answered - fitted, 6),
        "random_state": seed,
    }
    extras = getattr(estimator, "best_params_", {}) | evaluation.measures
    scores |= {key: value for key, value in extras.items() if key not in scores}
    rules = getattr(estimator, "rules_", None) if scores["n_rules"] is not None else None
    return FoldResult(
        scores, split.test, true, predicted.astype(true.dtype), evaluation.grid, rules, shares
    )


def _inputs(job: Job, dataset: Dataset, split: Split) -> tuple[Any, Any, Ints | None]:
    rows = training_rows(split)
    if job.method.reads_raw_columns:
        return dataset.X.take(rows), dataset.X.take(split.test), None

    def encode() -> tuple[Array, Array, Ints]:
        encoder = fit_encoder(dataset, rows, job.scaling)
        encoded = encoder.transform(dataset.X)
        return encoded[rows], encoded[split.test], encoder.column_sources_

    if dataset.X.size > _SHARED_CELLS:
        return encode()
    train, test, sources = shared(
        lambda: ("encoded", dataset.checksum, job.scaling, rows, split.test), encode
    )
    return train.copy(), test.copy(), sources  # An estimator may write into its input.
