"""Premises as short sums of a few shared products.

A column's literals are sums and differences of 1 and a few of them: "medium" is 1 − "low" −
"high". So hundreds of premises lie in the span of some dozens of products, and the products'
Gram matrix holds every inner product between the premises.
"""

from typing import NamedTuple

import numpy as np

from desrun.core.arrays import Array, Floats, Ints, kernel
from desrun.fuzzy.vocabulary import Vocabulary

_MAX_PARTS = 7
_ONE = 1 << 30


class Recipes(NamedTuple):
    """Literal l is the sum of `factors[l, e]` × literal `l + offsets[l, e]`, while factors last.

    The offset _ONE stands for the constant 1.
    """

    offsets: Ints
    factors: Floats


class Expansion(NamedTuple):
    """Premise p is Σ `factors[e]` × `products[parts[e]]`, for e from `starts[p]` to the next."""

    products: Ints
    starts: Ints
    parts: Ints
    factors: Floats


def find_recipes(vocabulary: Vocabulary, values: Floats) -> Recipes:
    """Recipes that hold on every row of `values`, read off the data for any kind of partition."""
    shape = len(vocabulary), _MAX_PARTS
    recipes = Recipes(np.zeros(shape, dtype=np.int64), np.zeros(shape))
    recipes.factors[:, 0] = 1
    for column in np.unique(vocabulary.columns):
        literals = np.flatnonzero(vocabulary.columns == column)
        own = vocabulary.take(literals)
        probes = _probes(values[column], own.corners)
        degrees = own.memberships(np.tile(probes, (column + 1, 1)))
        table = np.vstack([np.ones(len(probes)), degrees])
        factors = _dependencies(table)
        exact = np.abs(factors @ table - table).max(axis=1) < 1e-13
        for position, literal in enumerate(literals, start=1):
            parts = factors[position].nonzero()[0]
            if exact[position] and 0 < len(parts) <= _MAX_PARTS:
                recipes.offsets[literal, : len(parts)] = np.where(parts, parts - position, _ONE)
                recipes.factors[literal, : len(parts)] = factors[position, parts]
    return recipes


def _probes(cells: Floats, corners: Floats) -> Floats:
    """Literals are straight between corners, so the cells nearest each corner speak for all."""
    distinct = np.unique(cells)
    near = np.searchsorted(distinct, [*np.unique(corners), -np.inf, np.inf])[:, None] + [-1, 0, 1]
    probes: Floats = distinct[np.unique(near.clip(0, len(distinct) - 1))]
    return probes


def _dependencies(table: Floats) -> Floats:
    """Whole factors that give each row from the earliest independent rows, by elimination."""
    reduced, factors = table.copy(), np.zeros((len(table), len(table)))
    free, pivots = np.ones(table.shape[1]), {}
    for row in range(len(table)):
        sizes = np.abs(reduced[row]) * free
        pivot = sizes.argmax()
        if sizes[pivot] > 1e-9:
            scaled = reduced[:, pivot] / reduced[row, pivot]
            reduced -= scaled[:, None] * reduced[row]
            reduced[:, pivot], free[pivot], pivots[row] = scaled, 0, pivot
    factors[:, list(pivots)] = reduced[:, list(pivots.values())].round()
    return factors


def expand(premises: Ints, recipes: Recipes, max_products: int) -> Expansion | None:
    """The premises over their shared products, or None if those are too many to be worth it."""
    products = np.empty((max_products, premises.shape[1]), dtype=np.int64)
    starts = np.empty(len(premises) + 1, dtype=np.int64)
    room = 32 * len(premises) + 2 * max_products
    parts, factors = np.empty(room, dtype=np.int64), np.empty(room)
    count = _multiply_out(premises, *recipes, products, starts, parts, factors)
    return Expansion(products[:count], starts, parts, factors) if count else None


@kernel()
def _multiply_out(
    premises: Array,
    offsets: Array,
    recipe_factors: Array,
    products: Array,
    starts: Array,
    parts: Array,
    factors: Array,
) -> int:
    """Fill the last four arrays. Returns the number of products, or 0 on running out of room."""
    width = premises.shape[1]
    # A trie: the product that a product becomes with one more literal. Product 0 is the constant.
    longer = np.empty((len(products), len(offsets)), dtype=np.int32)
    for literal in range(len(offsets)):
        longer[0, literal] = 0
    for position in range(width):
        products[0, position] = -1
    count, starts[0] = 1, 0
    for p in range(len(premises)):
        first, size = starts[p], 1
        if first == len(parts):
            return 0
        parts[first], factors[first] = 0, 1.0
        for position in range(width):
            literal, n_parts = premises[p, position], 0
            if literal < 0:
                break
            while n_parts < _MAX_PARTS and recipe_factors[literal, n_parts] != 0:
                n_parts += 1
            if first + size * n_parts > len(parts):
                return 0
            for e in range(n_parts - 1, -1, -1):  # Backwards: part 0 overwrites the source.
                for i in range(first, first + size):
                    product = parts[i]
                    if offsets[literal, e] != _ONE:
                        added = literal + offsets[literal, e]
                        if longer[product, added] == 0:
                            if count == len(products):
                                return 0
                            for other in range(len(offsets)):
                                longer[count, other] = 0
                            placed = False
                            for j in range(width):
                                fills = products[product, j] < 0 and not placed
                                products[count, j] = added if fills else products[product, j]
                                placed |= fills
                            longer[product, added] = count
                            count += 1
                        product = longer[product, added]
                    parts[i + e * size] = product
                    factors[i + e * size] = factors[i] * recipe_factors[literal, e]
            size *= n_parts
        starts[p + 1] = first + size
    return count


@kernel(fastmath={"contract"})
def cross_products(gram: Array, starts: Array, parts: Array, factors: Array) -> Array:
    """Products × premises: their inner products, from the Gram matrix of the products."""
    cross, column = np.empty((len(gram), len(starts) - 1)), np.empty(len(gram))
    for p in range(len(starts) - 1):
        for i in range(len(gram)):
            column[i] = 0.0
        for e in range(starts[p], starts[p + 1]):
            factor, part = factors[e], parts[e]
            for i in range(len(gram)):
                column[i] += factor * gram[part, i]
        for i in range(len(gram)):
            cross[i, p] = column[i]
    return cross
