"""What can be known of an estimator that was fitted outside the runner."""

from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError
from sklearn.utils.validation import check_is_fitted

from desrun.core.columns import Columns
from desrun.core.contract import innermost, transformers
from desrun.core.errors import InputError
from desrun.data import Encoder


def training_columns(estimator: BaseEstimator) -> Columns:
    """The columns that a fitted classifier takes, as the first part that reads them saw them."""
    name = type(estimator).__name__
    if not isinstance(estimator, BaseEstimator) or not hasattr(estimator, "predict"):
        raise InputError(f"a model is made of a fitted classifier, not of a {name}")
    try:
        check_is_fitted(estimator)
    except NotFittedError as error:
        raise InputError(f"this {name} is not fitted; call fit before saving it") from error

    steps = transformers(estimator)
    first = steps[0] if steps else innermost(estimator)
    if isinstance(first, Encoder):
        is_named = first.columns_ != [str(position) for position in range(len(first.columns_))]
        return Columns(first.columns_, first.categories_, is_named)
    if isinstance(columns := getattr(first, "columns_", None), Columns):
        return columns
    if not hasattr(first, "n_features_in_"):
        raise InputError(f"this {name} does not say which columns it takes, so it cannot be saved")
    names = getattr(first, "feature_names_in_", range(first.n_features_in_))
    return Columns(list(map(str, names)), [None] * len(names), not isinstance(names, range))
