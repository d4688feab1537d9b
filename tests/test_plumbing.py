import io
import itertools

import numpy as np
import pandas as pd
import pytest

from desrun.core.memo import Memo, shared
from desrun.core.splitting import stratified_parts
from desrun.core.spreadsheet import read_text, write_csv


def test_a_shared_value_is_computed_once_but_charged_every_time():
    now, calls = [0.0], itertools.count()

    def compute():
        now[0] += 5
        return next(calls)

    memo = Memo(1000, timer=lambda: now[0])
    with memo.active():
        assert [shared(lambda: (np.arange(3),), compute) for _ in range(3)] == [0, 0, 0]
        assert memo.clock() == 15
        assert shared(lambda: (np.arange(3.0),), compute) == 1


def test_the_least_recently_used_value_leaves_a_full_memo():
    computed = []
    with Memo(200).active():
        for key in "abacab":
            shared(lambda key=key: (key,), lambda key=key: computed.append(key) or np.zeros(10))
    assert computed == list("abcb")


@pytest.mark.parametrize("seed", range(5))
def test_parts_spread_every_class_and_keep_groups_whole(seed):
    rng = np.random.default_rng(seed)
    labels = rng.choice(4, 400, p=[0.6, 0.3, 0.09, 0.01])
    counts = pd.crosstab(labels, stratified_parts(labels, 7, rng))
    assert (counts.max(axis=1) - counts.min(axis=1)).max() <= 1
    groups = rng.integers(0, 90, 400)
    parts = stratified_parts(labels, 7, rng, groups)
    assert pd.Series(parts).groupby(groups).nunique().max() == 1
    assert np.bincount(parts, minlength=7).min() > 35


def test_formulas_are_written_as_text_and_read_back():
    cells = ["=1+1", "@SUM(A1)", "-1", "- 50000", "'=x", "it's"]
    written = io.StringIO()
    write_csv(pd.DataFrame({"+name": cells}), written)
    lines = written.getvalue().splitlines()
    assert lines == ["'+name", "'=1+1", "'@SUM(A1)", "-1", "'- 50000", "''=x", "it's"]
    assert [read_text(line) for line in lines[1:]] == cells
