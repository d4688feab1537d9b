"""Moving the terms' peaks to where they serve the rules best.

A column's knots are its middle knot and the gaps around it. The middle one shifts, and each gap
is multiplied by a positive factor, so the terms keep their order and still sum to 1. A penalty on
the shifts and log factors holds the knots near the quantiles where they began.
"""

from dataclasses import replace

import numpy as np
from scipy.optimize import Bounds, minimize

from desrun.core.arrays import Array, Floats, Ints, kernel
from desrun.core.parallel import chunks
from desrun.fuzzy.arithmetic import gather_strengths
from desrun.fuzzy.learners.compact.sample import weighted_counts
from desrun.fuzzy.learners.compact.weights import Logistic, softmax_loss
from desrun.fuzzy.vocabulary import Vocabulary

_STIFFNESS = 3.0
_EVALUATIONS = 12
_LARGEST_MOVE = 4.0


class KnotMoves:
    """Knots as a function of moves (both columns × knots, padded). No move gives `origins`."""

    def __init__(self, origins: list[Floats]) -> None:
        widest = max(map(len, origins))
        self.units = np.zeros((len(origins), widest))
        self.is_shift = np.zeros(self.units.shape, dtype=bool)
        self.reach = np.zeros((len(origins), widest, widest))  # Which moves carry which knots.
        self.middles = np.array([knots[len(knots) // 2] for knots in origins])
        for j, knots in enumerate(origins):
            middle, gaps = len(knots) // 2, np.diff(knots)
            shift = gaps[middle - 1 : middle + 1].min()
            self.units[j, : len(knots)] = [*-gaps[:middle], shift, *gaps[middle:]]
            self.is_shift[j, middle] = True
            for knot in range(len(knots)):
                self.reach[j, knot, min(knot, middle) : max(knot, middle) + 1] = 1

    def knots(self, moves: Floats) -> tuple[Floats, Floats]:
        """Columns × knots, and their derivatives by the moves (columns × knots × moves)."""
        slopes = self.units * np.where(self.is_shift, 1, np.exp(moves))
        steps = np.where(self.is_shift, slopes * moves, slopes)
        knots = self.middles[:, None] + (self.reach * steps[:, None]).sum(axis=2)
        return knots, self.reach * slopes[:, None]

    def moves(self, knots: list[Floats]) -> Floats:
        moves = np.zeros(self.units.shape)
        for j, peaks in enumerate(knots):
            middle = len(peaks) // 2
            gaps = np.log(np.diff(peaks) / np.abs(np.delete(self.units[j, : len(peaks)], middle)))
            shift = (peaks[middle] - self.middles[j]) / self.units[j, middle]
            moves[j, : len(peaks)] = np.insert(gaps, middle, shift)
        return moves


def can_move(knots: Floats) -> bool:
    """Whether there is a middle knot, and the gaps are safely within floating point's reach."""
    return len(knots) > 2 and 1e-100 + 1e-9 * np.abs(knots).max() < np.diff(knots).min() < 1e100


def tune_knots(
    model: Logistic,
    vocabulary: Vocabulary,
    premises: Ints,
    knots: dict[int, Floats],
    origins: list[Floats],
) -> tuple[dict[int, Floats], Floats]:
    """Better knots for the columns in `knots`, and the model's weights to go with them."""
    layout = KnotMoves([origins[column] for column in knots])
    start = layout.moves(list(knots.values()))
    # Which knot each corner of a graded literal is, as a position in columns × knots.
    knot_of = np.full(vocabulary.corners.shape, -1)
    for j, (column, peaks) in enumerate(knots.items()):
        own = (vocabulary.columns == column)[:, None] & _is_sloped(vocabulary.corners)
        knot_of[own] = j * start.shape[1] + np.searchsorted(peaks, vocabulary.corners[own])
    sloped, n_weights = knot_of >= 0, len(model.weights)

    def by_knot(by_corner: Floats) -> Floats:
        return weighted_counts(knot_of[sloped], by_corner[sloped], start.size).reshape(start.shape)

    def evaluate(point: Floats) -> tuple[float, Floats, Floats]:
        weights, moves = point[:n_weights], point[n_weights:].reshape(start.shape)
        peaks, slopes = layout.knots(moves)
        corners = np.where(sloped, peaks.ravel()[knot_of], vocabulary.corners)
        loss, by_weight, by_corner, curvature = _derivatives(
            model, replace(vocabulary, corners=corners), premises, weights
        )
        by_move = (by_knot(by_corner)[:, :, None] * slopes).sum(axis=1)
        bend = ((np.sqrt(by_knot(curvature))[:, :, None] * slopes) ** 2).sum(axis=1)
        penalty, slope, _ = model.penalty(weights)
        gradient = np.concatenate([by_weight + slope, (by_move + _STIFFNESS * moves).ravel()])
        return loss + penalty + _STIFFNESS * (moves**2).sum() / 2, gradient, bend.ravel()

    point = np.concatenate([model.weights, start.ravel()])
    bends = [hessian.diagonal() for _, hessian in model.hessians]
    scale = np.concatenate([*bends, evaluate(point)[2] + _STIFFNESS]) ** -0.5

    def objective(scaled: Floats) -> tuple[float, Floats]:
        loss, gradient, _ = evaluate(scaled * scale)
        return loss, gradient * scale

    lowest = np.concatenate(
        [np.where(model.is_rule, 0, -np.inf), np.full(start.size, -_LARGEST_MOVE)]
    )
    highest = np.concatenate([np.full(n_weights, np.inf), np.full(start.size, _LARGEST_MOVE)])
    bounds, options = (
        Bounds(lowest / scale, highest / scale),
        {"maxfun": _EVALUATIONS, "ftol": 1e-4},
    )
    found = minimize(
        objective, point / scale, method="L-BFGS-B", jac=True, bounds=bounds, options=options
    )
    point = found.x * scale
    peaks = layout.knots(point[n_weights:].reshape(start.shape))[0]
    moved = {column: peaks[j, : len(knots[column])] for j, column in enumerate(knots)}
    return moved, point[:n_weights]


def _is_sloped(corners: Floats) -> Array:
    return (corners[:, ::2] < corners[:, 1::2]).repeat(2, axis=1)


def _derivatives(
    model: Logistic, vocabulary: Vocabulary, premises: Ints, weights: Floats
) -> tuple[float, Floats, Floats, Floats]:
    """The log loss, its gradient by weight and by corner, and its rough curvature by corner."""
    sample, n_classes, loss = model.sample, len(model.blocks), 0.0
    by_weight, by_corner = np.zeros(len(weights)), np.zeros((2, len(vocabulary), 4))
    for rows in chunks(len(sample), max(256, (1 << 17) // (len(vocabulary) + n_classes))):
        labels, counts = sample.labels[rows], sample.weights[rows]
        memberships = vocabulary.memberships(sample.values, rows)
        p = gather_strengths(memberships, premises, model.classes, weights, n_classes)
        loss += softmax_loss(p, labels, counts)
        h = p * (1 - p) * counts
        p[labels, np.arange(len(labels))] -= 1
        _add_derivatives(
            *(sample.values, rows.start, vocabulary.columns, vocabulary.corners),
            *(vocabulary.negated, memberships, premises, model.classes, weights),
            *(p * counts, h, by_weight, by_corner),
        )
    return loss, by_weight, by_corner[0], by_corner[1]


@kernel(fastmath={"contract", "reassoc"})
def _add_derivatives(
    values: Array,
    start: int,
    columns: Array,
    corners: Array,
    negated: Array,
    memberships: Array,
    premises: Array,
    classes: Array,
    weights: Array,
    g: Array,
    h: Array,
    by_weight: Array,
    by_corner: Array,
) -> None:
    n_rows = memberships.shape[1]
    others = np.empty(n_rows)
    for rule in range(len(premises)):
        rule_g, rule_h = g[classes[rule]], h[classes[rule]]
        # Position -1 leaves no condition out, and so gives the gradient by the weight.
        for position in range(-1, premises.shape[1]):
            literal = premises[rule, position]
            if position >= 0 and literal < 0:
                break
            for i in range(n_rows):
                others[i] = 1.0
            for other in range(premises.shape[1]):
                if other != position and premises[rule, other] >= 0:
                    degrees = memberships[premises[rule, other]]
                    for i in range(n_rows):
                        others[i] *= degrees[i]
            if position < 0:
                total = 0.0
                for i in range(n_rows):
                    total += rule_g[i] * others[i]
                by_weight[rule] += total
                continue
            cells = values[columns[literal], start : start + n_rows]
            for side in range(0, 4, 2):
                low, high = corners[literal, side], corners[literal, side + 1]
                if not low < high:
                    continue
                per_unit = 1 / (high - low)
                g_low = g_high = h_low = h_high = 0.0
                for i in range(n_rows):
                    inside = (cells[i] > low) & (cells[i] < high)
                    near_high = (cells[i] - low) * per_unit * others[i] if inside else 0.0
                    near_low = others[i] - near_high if inside else 0.0
                    g_low += rule_g[i] * near_low
                    g_high += rule_g[i] * near_high
                    h_low += rule_h[i] * near_low * near_low
                    h_high += rule_h[i] * near_high * near_high
                # Moving a corner to the right lowers a rising side, and lifts a falling one.
                slope = weights[rule] * per_unit * (side - 1) * (-1 if negated[literal] else 1)
                by_corner[0, literal, side] += slope * g_low
                by_corner[0, literal, side + 1] += slope * g_high
                by_corner[1, literal, side] += slope * slope * h_low
                by_corner[1, literal, side + 1] += slope * slope * h_high
