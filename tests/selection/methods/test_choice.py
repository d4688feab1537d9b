"""From competences to votes."""

from fractions import Fraction

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.cluster import KMeans
from sklearn.metrics import f1_score, log_loss

from desrun import DESKNN, DESMI, DESP, OLA, DESClustering, SingleBest, StaticSelection
from desrun.core.errors import InputError
from tests.selection.methods.problem import (
    ANSWERS,
    CORRECT,
    MEMBERS,
    N_CLASSES,
    OUTPUTS,
    QUERIES,
    QUERY_SUPPORTS,
    SUPPORTS,
    X,
    Y,
    explained,
    fitted,
    nearest,
    shares,
    vote,
)


def hits(k):
    return np.array([CORRECT[nearest(query, k)[0]].sum(axis=0) for query in QUERIES])


def test_best_takes_the_first_of_the_most_competent_and_all_takes_them_all():
    tops = [np.flatnonzero(row == row.max()).tolist() for row in hits(5)]
    assert explained(OLA(k=5)).selected.tolist() == [top[:1] for top in tops]
    assert explained(OLA(k=5, selection="all")).selected.tolist() == tops


@pytest.mark.parametrize(("selection", "behind"), [("random", 0), ("diff", 1)])
def test_draws_are_even_among_the_contenders_and_exclude_those_at_the_margin(selection, behind):
    model = fitted(OLA(k=10, selection=selection, margin=0.2))
    jitter = np.random.default_rng(0).normal(0, 1e-9, (600, X.shape[1]))
    for query, own in zip(QUERIES[:8], hits(10), strict=False):
        drawn = model.explain(query + jitter, outputs=np.tile(ANSWERS[0], (600, 1))).selected
        members, counts = np.unique(drawn.tolist(), return_counts=True)
        assert members.tolist() == np.flatnonzero(own >= own.max() - behind).tolist()
        assert_allclose(counts / 600, 1 / len(members), atol=0.07)


@pytest.mark.parametrize("mode", ["selection", "weighting", "hybrid"])
def test_modes_and_voting(mode):
    above = hits(8) / 8 > 1 / N_CLASSES
    weights = {"selection": above, "weighting": hits(8), "hybrid": above * hits(8)}[mode]
    assert_allclose(shares(DESP(k=8, mode=mode)), list(map(vote, ANSWERS, weights)))
    soft = [np.average(own, 0, weight) for own, weight in zip(QUERY_SUPPORTS, weights, strict=True)]
    assert_allclose(shares(DESP(k=8, mode=mode, voting="soft")), soft, rtol=1e-6)


def test_desmi_takes_its_share_of_the_most_competent():
    table = explained(DESMI(k=5))
    for selected, competence in zip(table.selected, table.competence, strict=True):
        assert selected == sorted(sorted(MEMBERS, key=competence.__getitem__)[-4:])


def pair_difference(first, second, diversity):
    a, b, c, d = (int(sum(x & y)) for x in (first, ~first) for y in (second, ~second))
    if diversity == "q_statistic":
        return -Fraction(a * d - b * c, a * d + b * c or 1)
    return -d if diversity == "double_fault" else Fraction(b + c, d) if d else np.inf


def accurate_then_diverse(correct, count, diversity="double_fault", more_diverse=True):
    def difference(one):
        others = (correct[:, other] for other in MEMBERS if other != one)
        return sum(pair_difference(correct[:, one], other, diversity) for other in others)

    best_first = sorted(MEMBERS, key=lambda member: sum(correct[:, member]))[::-1]
    ranked = sorted(best_first[:5], key=difference)
    return sorted(ranked[-count:] if more_diverse else ranked[:count])


@pytest.mark.parametrize("diversity", ["double_fault", "q_statistic", "error_ratio"])
@pytest.mark.parametrize("more_diverse", [True, False])
def test_desknn_takes_the_accurate_then_the_diverse(diversity, more_diverse):
    table = explained(DESKNN(k=15, diversity=diversity, more_diverse=more_diverse))[:15]
    for rows, selected in zip(table.neighbours, table.selected, strict=True):
        assert selected == accurate_then_diverse(CORRECT[rows], 3, diversity, more_diverse)


def test_des_clustering_does_so_in_the_cluster_of_the_query():
    means = KMeans(5, n_init=1, random_state=fitted(OLA(k=1)).selection_.seed).fit(X)
    teams = [accurate_then_diverse(CORRECT[means.labels_ == cluster], 4) for cluster in range(5)]
    assert explained(DESClustering()).selected.tolist() == [
        teams[c] for c in means.predict(QUERIES)
    ]


SCORES = {
    "accuracy": CORRECT.mean(axis=0),
    "f1_macro": [f1_score(Y, OUTPUTS[:, member], average="macro") for member in MEMBERS],
    "neg_log_loss": [-log_loss(Y, SUPPORTS[:, member].astype(np.float32)) for member in MEMBERS],
}


@pytest.mark.parametrize("scoring", SCORES)
def test_static_selectors_keep_the_best_scorers(scoring):
    assert set(map(tuple, explained(SingleBest(scoring)).selected)) == {
        (np.argmax(SCORES[scoring]),)
    }
    team = np.argsort(SCORES[scoring], kind="stable")[-3:]
    assert_allclose(shares(StaticSelection(0.3, scoring)), list(map(vote, ANSWERS[:, team])))


@pytest.mark.parametrize(
    ("selector", "message"),
    [
        (OLA(selection="bets"), "did you mean 'best'"),
        (DESP(mode="hybird"), "did you mean 'hybrid'"),
        (DESKNN(diverse_share=0.8), "at most 0.5"),
        (SingleBest("f1_marco"), "did you mean 'f1_macro'"),
        (SingleBest("f1"), "does not suit these classes"),
    ],
)
def test_bad_options_are_refused_by_name(selector, message):
    with pytest.raises(InputError, match=message):
        fitted(selector)
