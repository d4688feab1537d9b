"""From whatever a user passes as `pool` to a fitted `Pool`."""

from typing import Any

import joblib
import numpy as np
from sklearn.exceptions import NotFittedError
from sklearn.frozen import FrozenEstimator
from sklearn.utils.validation import check_is_fitted

from desrun.core.arrays import Array, Floats, Ints
from desrun.core.errors import InputError
from desrun.core.memo import shared
from desrun.core.parallel import thread_map
from desrun.pools.classifiers import ClassifierPool
from desrun.pools.generators import PoolGenerator
from desrun.pools.member import Member, seeded
from desrun.pools.pool import Pool, PoolData, merged_classes
from desrun.pools.precomputed import Precomputed, PrecomputedPool


def is_ready(source: Any) -> bool:
    """Whether the members need no training."""
    if isinstance(source, Precomputed | PoolGenerator):
        return isinstance(source, Precomputed)
    parts = _listed(source)
    parts = [source] if parts is None else parts
    if not parts or not all(hasattr(part, "predict") or hasattr(part, "fit") for part in parts):
        raise InputError(
            f"pool={source!r} must be a pool generator, an ensemble or a list of classifiers"
        )
    states = {_is_fitted(part) for part in parts}
    if len(states) > 1:
        raise InputError(
            "the pool mixes fitted and unfitted classifiers; fit them all or none, and wrap "
            "fitted ones in FrozenEstimator to keep them fitted through clone"
        )
    return states.pop()


def train_pool(source: Any, training: PoolData, seed: int, n_jobs: int | None) -> Pool:
    data = (training.X, training.y, training.rows, training.column_sources)
    return shared(
        lambda: ("pool", joblib.hash((source, training.classes, training.names)), seed, *data),
        lambda: _train(source, training, np.random.default_rng(seed), n_jobs),
    )


def adopt_pool(source: Any, training: PoolData, outputs: Any) -> Pool:
    """Use fitted members as they are. Their classes may go beyond those of y."""
    if isinstance(source, Precomputed):
        return PrecomputedPool(source, training, outputs)
    if classifiers := _listed(source):
        members = [_adopted(_thawed(classifier), training) for classifier in classifiers]
    else:
        members = _members_of(_thawed(source), training)
    labels = [member.labels for member in members]
    known = {label for own in labels if own is not None for label in own.tolist()}
    present = set(training.classes.tolist())
    if known == set(range(len(known))) and len(present) <= len(known) and present - known:
        raise InputError(
            f"the members answer 0 to {len(known) - 1}, but y has {sorted(present - known)[0]!r}; "
            "if they come from an ensemble's estimators_, pass the ensemble itself as the pool"
        )
    return ClassifierPool(members, merged_classes(training.classes, list(known)), training)


def _train(source: Any, training: PoolData, rng: np.random.Generator, n_jobs: int | None) -> Pool:
    if isinstance(source, PoolGenerator):
        return source.generate(training, rng, n_jobs)
    rows = training.rows
    if classifiers := _listed(source):
        blank = [Member(seeded(each, rng), names=training.names) for each in classifiers]
        members = thread_map(lambda member: member.trained(training, rows), blank, n_jobs)
        return ClassifierPool(members, training.classes, training, [rows] * len(members))
    ensemble = Member(seeded(source, rng), names=training.names).trained(training, rows).classifier
    members = _members_of(ensemble, training)
    drawn = getattr(ensemble, "estimators_samples_", [slice(None)] * len(members))
    boosted = hasattr(ensemble, "estimator_weights_")
    weights = _boosting_weights(ensemble, members, training) if boosted else None
    return ClassifierPool(members, training.classes, training, [rows[d] for d in drawn], weights)


def _members_of(ensemble: Any, training: PoolData) -> list[Member]:
    classifiers = getattr(ensemble, "estimators_", None)
    if not isinstance(classifiers, list):
        raise InputError(
            f"{type(ensemble).__name__} is not an ensemble of classifiers; pass a bagging, "
            "forest, AdaBoost or voting ensemble, or a list of classifiers"
        )
    columns = _columns_read(ensemble, training)
    subsets = getattr(ensemble, "estimators_features_", [slice(None)] * len(classifiers))
    members = []
    for classifier, subset in zip(classifiers, subsets, strict=True):
        # Most ensembles train their members on positions in their own classes_.
        keeps_labels = np.array_equal(classifier.classes_, ensemble.classes_)
        meanings = None if keeps_labels else np.asarray(ensemble.classes_)
        members.append(Member(classifier, columns[subset], _names(classifier), meanings))
    return members


def _adopted(classifier: Any, training: PoolData) -> Member:
    return Member(classifier, _columns_read(classifier, training), _names(classifier))


def _columns_read(fitted: Any, training: PoolData) -> Ints:
    """Where, in X, the columns that `fitted` was trained on are."""
    wanted, n_columns = _names(fitted), training.X.shape[1]
    if wanted is not None and training.names is not None:
        position = {name: at for at, name in enumerate(training.names)}
        if missing := [name for name in wanted if name not in position]:
            raise InputError(f"the pool was trained on the columns {missing}, which X lacks")
        return np.array([position[name] for name in wanted])
    if (needed := getattr(fitted, "n_features_in_", n_columns)) != n_columns:
        raise InputError(f"the pool was trained on {needed} columns, but X has {n_columns}")
    return np.arange(n_columns)


def _boosting_weights(ensemble: Any, members: list[Member], training: PoolData) -> list[Floats]:
    """The row weights of each round, which AdaBoost does not keep."""
    X, y = training.X[training.rows], training.y[training.rows]
    weights = [np.full(len(y), 1 / len(y))]
    for member, strength in zip(members[:-1], ensemble.estimator_weights_, strict=False):
        wrong = member.outputs(X, training.classes, supports=False).labels != y
        raised = weights[-1] * np.exp(strength * wrong)
        weights.append(raised / raised.sum())
    return weights


def _names(fitted: Any) -> Array | None:
    names: Array | None = getattr(fitted, "feature_names_in_", None)
    return names


def _listed(source: Any) -> list[Any] | None:
    source = _thawed(source)
    return list(source) if isinstance(source, list | tuple | np.ndarray) else None


def _thawed(classifier: Any) -> Any:
    return classifier.estimator if isinstance(classifier, FrozenEstimator) else classifier


def _is_fitted(classifier: Any) -> bool:
    if not hasattr(classifier, "__sklearn_tags__"):
        return True  # Not scikit-learn's: it can only be used as it is.
    try:
        check_is_fitted(classifier)
    except NotFittedError:
        return False
    return True
