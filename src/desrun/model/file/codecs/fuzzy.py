"""The rule model, which every fuzzy learner shares."""

from desrun.fuzzy.base import RuleClassifier
from desrun.fuzzy.columns import Columns
from desrun.fuzzy.rulebase import RuleBase
from desrun.fuzzy.vocabulary import Vocabulary
from desrun.model.file.codec import Codec
from desrun.model.file.fields import (
    BoolArray,
    FloatArray,
    IndexArray,
    LabelArray,
    ListOf,
    OneOf,
    Part,
    Scope,
    Size,
    Value,
    require,
)


def _check_rule_count(model: RuleClassifier, scope: Scope) -> None:
    require(model.rule_bases_, "the model has no rule base")
    require(model.n_rules_ == scope["all rules"], "the rules and their supports differ in number")


CODECS = [
    Codec(
        RuleClassifier,
        check=_check_rule_count,
        n_features_in_=Size("columns"),
        classes_=LabelArray("classes"),
        priors_=FloatArray("classes"),
        columns_=Part(Columns),
        rule_bases_=ListOf(Part(RuleBase)),
        committee_=OneOf(None, "mean", "vote"),
        rule_support_=FloatArray("all rules"),
        rule_confidence_=FloatArray("all rules"),
        best_params_=Value(optional=True),
    ),
    Codec(
        Columns,
        names=ListOf(Value(), "columns"),
        categories=ListOf(ListOf(Value(), optional=True), "columns"),
        named=OneOf(True, False),
    ),
    Codec(
        RuleBase,
        vocabulary=Part(Vocabulary, length="literals"),
        premises=IndexArray("rules", None, below="literals", least=-1),
        classes=IndexArray("rules", below="classes"),
        weights=FloatArray("rules"),
        intercepts=FloatArray("classes"),
        aggregation=OneOf("sum", "max"),
    ),
    Codec(
        Vocabulary,
        columns=IndexArray("literals", below="columns"),
        names=ListOf(Value(), "literals"),
        corners=FloatArray("literals", 4),
        negated=BoolArray("literals"),
        also=FloatArray("literals", None),
        if_missing=FloatArray("literals"),
    ),
]
