"""The conditions that CompactFIS may put in a rule."""

import numpy as np

from desrun.core.arrays import Floats
from desrun.fuzzy.partitions import complements, numeric_terms, span
from desrun.fuzzy.vocabulary import MISSING, Literal

Premise = tuple[Literal, ...]


def graded_literals(column: int, knots: Floats) -> list[Literal]:
    """A numeric column's terms and their complements.

    With five knots, low, medium and high peak at the first, third and fifth, and the other two
    knots narrow them: what is very high is also high. Wide terms suit a steady trend, and narrow
    ones a local effect. Fewer knots give plain triangles.
    """
    if len(knots) < 2:
        return []
    if len(knots) < 5:
        terms = numeric_terms(column, knots)
    else:
        terms = [
            Literal(column, "very low", span(knots, 0, 0)),
            *numeric_terms(column, knots[::2]),
            Literal(column, "very high", span(knots, 4, 4)),
            Literal(column, "near the middle", span(knots, 2, 2)),
        ]
    literals = terms + complements(terms)
    if len(knots) > 3:
        literals.append(Literal(column, "below the middle", span(knots[[1, -2]], 0, 0)))
        literals.append(Literal(column, "above the middle", span(knots[[1, -2]], 1, 1)))
    return literals


def cut_literal(column: int, below: float, above: float, upwards: bool) -> Literal:
    """A sharp test, at a short number in the middle half of the gap between two values."""
    middle, gap = below + (above - below) / 2, above - below
    rounded = (float(f"{middle:.{digits}g}") for digits in range(1, 18))
    cut = next(number for number in rounded if abs(number - middle) <= gap / 4)
    if not below < cut < above:  # Neighbouring floats have nothing between them.
        cut = float(above if upwards else below)
    text = repr(cut).removesuffix(".0")
    if upwards:
        return Literal(column, f"at least {text}", (cut, cut, np.inf, np.inf))
    return Literal(column, f"at most {text}", (-np.inf, -np.inf, cut, cut))


def category_literal(column: int, names: list[str], codes: list[int], negated: bool) -> Literal:
    first, *rest = sorted(codes)
    name = f"one of {{{', '.join(names[code] for code in (first, *rest))}}}"
    return Literal(column, name if rest else names[first], (first,) * 4, negated, tuple(rest))


def missing_literal(column: int, negated: bool) -> Literal:
    return Literal(column, "missing", MISSING, negated, if_missing=float(not negated))


def is_graded(literal: Literal) -> bool:
    a, b, c, d = literal.corners
    return a < b or c < d


def is_cut(literal: Literal) -> bool:
    return not is_graded(literal) and (
        literal.corners[0] == -np.inf or literal.corners[3] == np.inf
    )


def is_missing(literal: Literal) -> bool:
    return literal.corners is MISSING
