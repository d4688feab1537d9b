"""Growing premises a condition at a time, through the support, PCD and similarity filters."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from desrun.core.arrays import Array, Bools, Floats, Ints, kernel
from desrun.core.errors import InputError
from desrun.fuzzy.learners.autofis.firing import firings
from desrun.fuzzy.learners.autofis.sample import Sample
from desrun.fuzzy.learners.distinct import distinct_rows

# The similarity filter compares premises in pairs, so its time grows with the square of this.
MAX_CANDIDATES = 500_000
# Sums that differ by less than this share are equal: rounding must not settle a filter.
_TIE = 1e-9
_TILE = 512
_SCAN = 128


@dataclass(frozen=True)
class Filters:
    max_conditions: int
    support: float
    similarity: float
    pcd: bool


class Grown(NamedTuple):
    """Premises by length, their firing summed by class, and where each length starts."""

    premises: Ints
    class_sums: Floats
    starts: list[int]


class _Candidates(NamedTuple):
    """Candidate c fires as `stem_firings[stem[c]]` times the membership of literal `added[c]`."""

    stem_firings: Floats
    stem: Ints
    added: Ints


class _Tally(NamedTuple):
    covers: Floats
    class_sums: Floats
    totals: Floats
    decided: Bools


def grow_premises(sample: Sample, filters: Filters, term_of: Ints) -> Grown:
    """`term_of[l]` is the term that literal l negates, or l itself."""
    columns, memberships = sample.vocabulary.columns, sample.memberships
    literals, ones = np.arange(len(columns)), np.full(len(sample.counts), 1.0)

    candidates = _Candidates(ones[None], literals * 0, literals)
    tally = _tally(sample, candidates, filters)
    cover = tally.covers[term_of]
    supported = np.where(
        sample.vocabulary.negated, cover < 1 - filters.support, cover > filters.support
    )
    singles = _survivors(sample, candidates, tally, supported, columns, filters)
    levels, level_sums = [singles[:, None]], [tally.class_sums.take(singles, axis=0)]

    while len(levels) < filters.max_conditions and len(levels[-1]):
        _check_count(len(levels[-1]) * len(singles), len(levels) + 1)
        if len(levels) == 1:
            premises = _pairs(singles, columns)
            candidates = _Candidates(memberships, premises[0], premises[1])
        else:
            premises, stem, added = _extensions(levels[-1], singles, columns)
            candidates = _Candidates(firings(memberships, levels[-1], ones), stem, added)
        tally = _tally(sample, candidates, filters)
        supported, apart = tally.covers > filters.support, np.arange(len(tally.covers))
        kept = _survivors(sample, candidates, tally, supported, apart, filters)
        levels.append(np.ascontiguousarray(premises.take(kept, axis=1).T))
        level_sums.append(tally.class_sums.take(kept, axis=0))

    class_sums, starts = np.concatenate(level_sums), [0]
    padded = np.full((len(class_sums), filters.max_conditions), -1)
    for level in levels:
        starts.append(starts[-1] + len(level))
        padded[starts[-2] : starts[-1], : level.shape[1]] = level
    return Grown(padded, class_sums, starts)


def _pairs(singles: Ints, columns: Ints) -> Ints:
    """2 × pairs: each two literals of different columns."""
    own = columns[singles]
    pairs: Ints = singles.take((own[:, None] < own).nonzero())
    return pairs


def _extensions(stems: Ints, singles: Ints, columns: Ints) -> tuple[Ints, Ints, Ints]:
    """Length × sets: each set of a stem and a literal of another column; and its two parts."""
    unused = (columns[stems][:, :, None] != columns[singles]).all(axis=1)
    stem, added = np.nonzero(unused)
    premises, made = distinct_rows(np.sort(np.column_stack([stems[stem], singles[added]])))
    first = np.unique(made, return_index=True)[1]
    return premises.T, stem[first], singles[added[first]]


def _check_count(n_extensions: int, length: int) -> None:
    """A premise is reached from as many stems as it has conditions, if they all survived."""
    if n_extensions // length > MAX_CANDIDATES:
        raise InputError(
            f"there are about {n_extensions // length:,} premises of {length} conditions, above "
            f"the limit of {MAX_CANDIDATES:,}; lower max_conditions, or take fewer columns at a "
            "time, as RandomFIS does"
        )


def _tally(sample: Sample, candidates: _Candidates, filters: Filters) -> _Tally:
    size = len(candidates.stem)
    sums = np.zeros((size, len(sample.class_counts)))
    tally = _Tally(np.zeros(size), sums, np.zeros(size), np.empty(size, dtype=bool))
    majority = 0.5 + _TIE if filters.pcd else 0.0
    _fill_tally(*candidates, sample.memberships, sample.counts, sample.bounds, majority, *tally)
    return tally


def _survivors(
    sample: Sample,
    candidates: _Candidates,
    tally: _Tally,
    supported: Bools,
    groups: Ints,
    filters: Filters,
) -> Ints:
    """The supported candidates that pass PCD and similarity. One group's are never compared."""
    alive = supported & tally.decided
    rows = sample.memberships, sample.counts
    sums = tally.class_sums, tally.totals, tally.totals.argsort()
    _drop_similar(*candidates, *rows, *sums, groups, filters.similarity, alive)
    return alive.nonzero()[0]


@kernel(fastmath={"reassoc", "contract"})
def _fill_tally(
    stems: Array,
    stem: Array,
    added: Array,
    memberships: Array,
    counts: Array,
    bounds: Array,
    majority: float,
    covers: Array,
    sums: Array,
    totals: Array,
    decided: Array,
) -> None:
    """A candidate is `decided` if some class holds more than `majority` of its firing."""
    for k in range(len(bounds) - 1):
        for start in range(bounds[k], bounds[k + 1], _TILE):
            stop = min(start + _TILE, bounds[k + 1])
            for c in range(len(stem)):
                a, b, cover, total = stem[c], added[c], 0.0, 0.0
                # Unsigned, so that no test for a negative index stops the loop being vectorised.
                for i in range(np.uint64(start), np.uint64(stop)):
                    firing, count = stems[a, i] * memberships[b, i], counts[i]
                    cover += count if firing > 0 else 0.0
                    total += count * firing
                covers[c] += cover
                sums[c, k] += total
    n_drawn = 0.0
    for count in counts:
        n_drawn += count
    for c in range(len(stem)):
        largest = 0.0
        for k in range(sums.shape[1]):
            totals[c] += sums[c, k]
            largest = max(largest, sums[c, k])
        covers[c] /= n_drawn
        decided[c] = largest > majority * totals[c]


@kernel(fastmath={"reassoc", "contract"})
def _drop_similar(
    stems: Array,
    stem: Array,
    added: Array,
    memberships: Array,
    counts: Array,
    sums: Array,
    totals: Array,
    by_total: Array,
    groups: Array,
    threshold: float,
    alive: Array,
) -> None:
    """Of each premise and the later ones like it, keep it unless one of them fires more.

    Σmin / Σmax exceeds θ exactly when Σ|difference| is below (Σp + Σq)(1 − θ) / (1 + θ). The totals
    and the class sums bound that difference from below, so few pairs need their rows read.
    """
    size, n_rows = len(totals), len(counts)
    allowance = (1 - threshold) / (1 + threshold) * (1 - _TIE)
    tops, rivals = np.empty(size, dtype=np.int64), np.empty(size, dtype=np.int64)
    top = 0
    for p in by_total:
        while top + 1 < size and totals[by_total[top + 1]] * threshold <= totals[p]:
            top += 1
        tops[p] = top
    for p in range(size):
        if not alive[p]:
            continue
        # The rivals, largest first. They are listed without a branch, which would often be missed.
        n_near, n_rivals, least = 0, 0, totals[p] * threshold
        for rank in range(tops[p], -1, -1):
            q = np.uint64(by_total[rank])
            if totals[q] <= least:
                break
            rivals[n_near] = q
            n_near += (np.int64(q) > p) & alive[q] & (groups[q] != groups[p])
        for near in range(n_near):
            rival, gap = rivals[near], 0.0
            for k in range(sums.shape[1]):
                gap += abs(sums[p, k] - sums[rival, k])
            rivals[n_rivals] = rival
            n_rivals += gap < (totals[p] + totals[rival]) * allowance
        for near in range(n_rivals):
            rival = rivals[near]
            limit = (totals[p] + totals[rival]) * allowance
            a, b, c, d, gap, start = stem[p], added[p], stem[rival], added[rival], 0.0, 0
            while start < n_rows and gap < limit:
                for i in range(np.uint64(start), np.uint64(min(start + _SCAN, n_rows))):
                    difference = stems[a, i] * memberships[b, i] - stems[c, i] * memberships[d, i]
                    gap += counts[i] * abs(difference)
                start += _SCAN
            if gap < limit:
                if totals[rival] > totals[p] * (1 + _TIE):
                    alive[p] = False
                    break
                alive[rival] = False
