"""The best condition that each column could add to a premise, from histograms of the residuals.

With g = y - p and h = p(1 - p) for one class, and a premise that fires μ, let G = Σgμ, M = Σhμ
and Q = Σhμ². With g centred, one Newton step on the new rule's weight and the class's intercept
lowers twice the loss by G² / (Q - M²/Σh + ridge). That is the gain, if G is positive.
"""

import numpy as np

from desrun.core.arrays import Array, kernel

GRADED, CUT, CATEGORIES, IS_MISSING = range(4)
MOST_CATEGORIES = 4
GAIN_RIDGE = 1.5
# Cuts and tests for a missing cell have many ways to look good by chance, so their gain pays this.
_TOLL = 10.0
_CATEGORY_DISCOUNT = 0.85  # For each category after the first.


@kernel(fastmath={"contract"})
def fill_histogram(
    row_starts: Array, row_slots: Array, rows: Array, g: Array, h: Array, firing: Array, out: Array
) -> None:
    """Sum G, M and Q into `out` (slots × 3). Its last row gets the totals."""
    total_g = total_m = total_q = 0.0
    for i in range(len(rows)):
        if firing[i] > 0:
            row_g, row_m = g[i] * firing[i], h[i] * firing[i]
            row_q = row_m * firing[i]
            total_g, total_m, total_q = total_g + row_g, total_m + row_m, total_q + row_q
            for slot in row_slots[row_starts[rows[i]] : row_starts[rows[i] + 1]]:
                out[slot, 0] += row_g
                out[slot, 1] += row_m
                out[slot, 2] += row_q
    out[-1, 0], out[-1, 1], out[-1, 2] = total_g, total_m, total_q


@kernel(fastmath={"contract", "reassoc"})
def rate_columns(
    histogram: Array,
    starts: Array,
    fullest: Array,
    share: Array,
    has_missing: Array,
    is_categorical: Array,
    literal_starts: Array,
    degrees: Array,
    total_h: float,
    cut_discount: float,
    gains: Array,
    choices: Array,
) -> None:
    """Fill each column's best gain, and its choice: the kind, a flag, and positions.

    The positions are of a graded literal (a row of `degrees`, literals × bins), of the bin below
    a cut, or of categories. The flag means "at least" for a cut, and "not" for the others.
    """
    sums = np.empty((3, len(histogram)))
    picked = np.empty(MOST_CATEGORIES, dtype=np.int64)
    for j in range(len(gains)):
        first, n_bins = starts[j], starts[j + 1] - starts[j] - 1
        for part in range(3):
            rest = histogram[-1, part]
            for slot in range(n_bins + 1):
                sums[part, slot] = histogram[first + slot, part]
                rest -= sums[part, slot]
            sums[part, fullest[j] - first] = rest
        gs, ms, qs, shares = sums[0], sums[1], sums[2], share[first:]
        blank = (gs[n_bins], ms[n_bins], qs[n_bins])
        all_g, all_m = histogram[-1, 0] - blank[0], histogram[-1, 1] - blank[1]
        all_q, fill = histogram[-1, 2] - blank[2], has_missing[j]
        best, kind, flag, position, size = 0.0, GRADED, 0, 0, 1

        for literal in range(literal_starts[j], literal_starts[j + 1]):
            g = m = q = s = 0.0
            row = degrees[literal]
            for b in range(n_bins):
                g += gs[b] * row[b]
                m += ms[b] * row[b]
                q += qs[b] * row[b] * row[b]
                s += shares[b] * row[b]
            gain = _gain(g, m, q, s * fill, blank, total_h)
            if gain > best:
                best, position = gain, literal

        for side in range(2):
            sign = 1.0 - 2 * side
            g, m, q, s = all_g * side, all_m * side, all_q * side, 1.0 * side
            if blank[1] > 0:
                gain = _gain(g, m, q, 1 - s, blank, total_h) - _TOLL
                if gain > best:
                    best, kind, flag, size = gain, IS_MISSING, side, 1
            if not is_categorical[j]:
                for b in range(n_bins - 1):
                    g, m, q = g + sign * gs[b], m + sign * ms[b], q + sign * qs[b]
                    s += sign * shares[b]
                    gain = cut_discount * _gain(g, m, q, s * fill, blank, total_h) - _TOLL
                    if gain > best:
                        best, kind, flag, position = gain, CUT, side, b
                continue
            # Greedily, and to half of the categories: the other side reaches the larger sets.
            discount = 1.0
            for count in range(min(MOST_CATEGORIES, max(1, n_bins // 2))):
                top, pick = 0.0, -1
                for b in range(n_bins):
                    with_g, with_m, with_q = g + sign * gs[b], m + sign * ms[b], q + sign * qs[b]
                    with_s = (s + sign * shares[b]) * fill
                    gain = _gain(with_g, with_m, with_q, with_s, blank, total_h)
                    for earlier in range(count):
                        gain = 0.0 if picked[earlier] == b else gain
                    if gain > top:
                        top, pick = gain, b
                if pick < 0:
                    break
                picked[count] = pick
                g, m, q = g + sign * gs[pick], m + sign * ms[pick], q + sign * qs[pick]
                s += sign * shares[pick]
                # A margin, so that rounding never turns "is a" into "is not b".
                if top * discount > best * 1.000001:
                    best, kind, flag, size = top * discount, CATEGORIES, side, count + 1
                    position = picked[0]
                    for other in range(1, size):
                        choices[j, 3 + other] = picked[other]
                discount *= _CATEGORY_DISCOUNT
        gains[j] = best
        choices[j, 0], choices[j, 1], choices[j, 2], choices[j, 3] = kind, flag, size, position


@kernel()
def _gain(
    g: float,
    m: float,
    q: float,
    if_missing: float,
    blank: tuple[float, float, float],
    total_h: float,
) -> float:
    g += if_missing * blank[0]
    m += if_missing * blank[1]
    q += if_missing * if_missing * blank[2]
    return g * g / (max(q - m * m / total_h, 0.0) + GAIN_RIDGE) if g > 0 else 0.0
