"""The base of the rule learners. It stands apart, so that a rule model needs no scikit-learn."""

from desrun.fuzzy.base import RuleClassifier
from desrun.fuzzy.model import RuleModel
from desrun.model.file.codec import Codec, StoredObject
from desrun.model.file.fields import Part, Unsaved, Value


def _gather_rule_model(stored: StoredObject) -> None:
    """Version 1 held the parts of a `RuleModel` as the estimator's own attributes."""
    state = stored.state
    if "rule_bases_" in state:
        state["rule_model_"] = RuleModel(
            method=stored.kind.__name__,
            columns=state.pop("columns_"),
            classes=state.pop("classes_"),
            priors=state.pop("priors_"),
            members=tuple(state.pop("rule_bases_")),
            support=state.pop("rule_support_"),
            confidence=state.pop("rule_confidence_"),
            committee=state.pop("committee_"),
        )


CODECS = [
    Codec(
        RuleClassifier,
        upgrades=[_gather_rule_model],
        restore=lambda estimator: estimator._restore(estimator.rule_model_),
        rule_model_=Part(RuleModel, shares=["columns", "classes"]),
        best_params_=Value(optional=True),
        columns_=Unsaved(),
        classes_=Unsaved(),
        priors_=Unsaved(),
        label_=Unsaved(),
        _rule_table=Unsaved(),
    )
]
