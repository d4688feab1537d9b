"""Rule weights under the logistic loss: fitting them, and finding the rules that matter least."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import cho_factor, cho_solve, inv

from desrun.core.arrays import Bools, Floats, Ints
from desrun.core.parallel import chunks
from desrun.fuzzy.learners.compact.sample import Sample

RIDGE = 1.0
INTERCEPT_RIDGE = 0.01
KNEE = 1.5
_CLASSES_A_GROUP = 32


def softmax_loss(scores: Floats, labels: Ints, weights: Floats) -> float:
    """The summed log loss. Turns `scores` (classes × rows) into probabilities, in place."""
    scores -= scores.max(axis=0)
    own = scores[labels, np.arange(len(labels))]
    # Smaller probabilities change nothing, and their products would be slow subnormal numbers.
    np.exp(np.maximum(scores, -25, out=scores), out=scores)
    totals = scores.sum(axis=0)
    scores /= totals
    return float(weights @ (np.log(totals) - own))


@dataclass
class Logistic:
    """A model on one sample. Each row of `firing` adds, times its weight, to one class's score.

    The rows are sorted by class, and each class's first row is all ones: its intercept.
    """

    sample: Sample
    firing: Floats
    classes: Ints
    weights: Floats

    def __post_init__(self) -> None:
        self.is_rule: Bools = np.concatenate([[False], self.classes[1:] == self.classes[:-1]])
        edges = [*np.flatnonzero(~self.is_rule).tolist(), len(self.classes)]
        self.blocks = list(map(slice, edges, edges[1:]))
        self.ridge = np.where(self.is_rule, RIDGE, INTERCEPT_RIDGE)
        self.probabilities = np.empty((len(self.blocks), len(self.sample)), dtype=np.float32)
        weights = self.weights.astype(np.float32)
        for scores, block in zip(self.probabilities, self.blocks, strict=True):
            np.dot(weights[block], self.firing[block], out=scores)
        self.loss = softmax_loss(self.probabilities, self.sample.labels, self.sample.weights)
        cost, self._penalty_slope, self._penalty_bend = self.penalty(self.weights)
        self.loss += cost

    def penalty(self, weights: Floats) -> tuple[float, Floats, Floats]:
        """The penalty on these weights, and its first and second derivatives.

        It is a ridge near zero and linear far from it (pseudo-Huber). A pure ridge would reward
        splitting one strong rule into several near copies.
        """
        stretch = np.hypot(1, weights / KNEE)
        cost = float(self.ridge @ (stretch - 1)) * KNEE**2
        return cost, self.ridge * weights / stretch, self.ridge / stretch**3

    def residuals(self, k: int) -> tuple[Floats, Floats]:
        """Class k's y - p and p(1 - p), times the rows' weights."""
        p, weights = self.probabilities[k], self.sample.weights
        return weights * ((self.sample.labels == k) - p), weights * (p * (1 - p) + 1e-9)

    @cached_property
    def hessians(self) -> list[tuple[slice, Floats]]:
        """The Hessian's diagonal blocks, each with its rows. Up to 32 classes, there is just one.

        Dropping the terms between groups of classes keeps the cost linear in their number.
        """
        return [self._hessian(group) for group in chunks(len(self.blocks), _CLASSES_A_GROUP)]

    def _hessian(self, group: slice) -> tuple[slice, Floats]:
        rows = slice(self.blocks[group][0].start, self.blocks[group][-1].stop)
        firing, root = self.firing[rows], np.sqrt(self.sample.weights).astype(np.float32)
        if len(self.blocks) == 2:  # Both classes share one p(1 - p), so one product does it all.
            scaled = firing * (root * np.sqrt(self.probabilities.prod(axis=0)))
            signs = 1.0 - 2 * self.classes
            hessian: Floats = (scaled @ scaled.T) * np.outer(signs, signs)
        else:
            scaled = (root * self.probabilities[group])[self.classes[rows] - group.start]
            scaled *= firing
            hessian = -(scaled @ scaled.T).astype(np.float64)
            for p, block in zip(self.probabilities[group], self.blocks[group], strict=True):
                own = slice(block.start - rows.start, block.stop - rows.start)
                hessian[own, own] = (scaled[own] * (root * (1 + 1e-6 - p))) @ firing[own].T
        # This 1e-4 and the 1e-6 above cover rounding, which could make the matrix indefinite.
        np.fill_diagonal(hessian, hessian.diagonal() * (1 + 1e-4) + self._penalty_bend[rows])
        return rows, hessian

    def newton_step(self) -> "Logistic":
        """A step that lowers the loss and keeps the rules' weights non-negative, or none."""
        descent = -self._penalty_slope
        for k, block in enumerate(self.blocks):
            descent[block] += self.firing[block] @ self.residuals(k)[0].astype(np.float32)
        step = np.concatenate(
            [
                _bounded_step(hessian, descent[rows], self.weights[rows], self.is_rule[rows])
                for rows, hessian in self.hessians
            ]
        )
        # A rare class has little curvature at first, and a full step would overshoot by far.
        step *= min(1.0, 8 / max(np.abs(step).max(), 1e-9))
        for length in (1, 0.5, 0.2, 0.05):
            moved = Logistic(self.sample, self.firing, self.classes, self.weights + length * step)
            if moved.loss < self.loss:
                return moved
        return self

    def fitted(self, most_steps: int, tolerance: float) -> "Logistic":
        model = self
        for _ in range(most_steps):
            before, model = model.loss, model.newton_step()
            if before - model.loss <= tolerance * before:
                break
        return model

    def pruned_weights(self, cost: float, must: int, may: int) -> Floats:
        """The weights with up to `may` rules at zero: `must`, and any worth less than `cost`.

        A rule's worth is w² / (2 H⁻¹[p, p]): what the loss would rise by without it, once the
        other weights had made up for it. They are updated so after each deletion.
        """
        weights, inverse = self.weights.copy(), np.zeros((len(self.weights),) * 2)
        for rows, hessian in self.hessians:
            inverse[rows, rows] = inv(hessian, check_finite=False)
        variances, live = inverse.diagonal().copy(), self.is_rule.copy()
        updates = np.zeros((may, len(weights)))
        for deleted in range(may):
            worth = np.maximum(weights, 0) ** 2 / (2 * np.maximum(variances, 1e-300))
            weakest = np.where(live, worth, np.inf).argmin()
            if deleted >= must and worth[weakest] >= cost:
                break
            column = inverse[weakest] - updates[:deleted, weakest] @ updates[:deleted]
            weights -= column * (weights[weakest] / column[weakest])
            updates[deleted] = column / np.sqrt(column[weakest])
            variances -= updates[deleted] ** 2
            live[weakest] = False
        return np.where(self.is_rule, np.maximum(weights, 1e-6) * live, weights)


def _bounded_step(hessian: Floats, descent: Floats, weights: Floats, is_rule: Bools) -> Floats:
    """Newton's step, solved again with any rule that it would make negative held at zero."""
    free = ~is_rule | (weights > 0) | (descent > 0)
    while True:
        step = np.where(free, 0, -weights)
        factor = cho_factor(hessian[free][:, free], check_finite=False)
        step[free] = cho_solve(factor, (descent - hessian @ step)[free], check_finite=False)
        negative = is_rule & (weights + step < 0)
        if not negative.any():
            return step
        free &= ~negative
