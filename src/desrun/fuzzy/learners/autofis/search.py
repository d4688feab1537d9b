"""One run of AutoFIS: from some rows and columns to the rules that earn a weight there."""

from itertools import pairwise

import numpy as np

from desrun.core.arrays import Bools, Floats, Ints
from desrun.fuzzy.learners.autofis.basis import (
    Expansion,
    Recipes,
    cross_products,
    expand,
    find_recipes,
)
from desrun.fuzzy.learners.autofis.firing import gram_matrix
from desrun.fuzzy.learners.autofis.growth import Filters, Grown, grow_premises
from desrun.fuzzy.learners.autofis.pooling import Block, fit_pools
from desrun.fuzzy.learners.autofis.sample import Sample, take_sample
from desrun.fuzzy.learners.autofis.simplex import fit_classes
from desrun.fuzzy.vocabulary import Vocabulary


class RuleSearch:
    """What the runs of one fit share. `values` is columns × rows; `labels` count from 0."""

    def __init__(
        self, vocabulary: Vocabulary, values: Floats, labels: Ints, filters: Filters
    ) -> None:
        self.vocabulary, self.values, self.labels = vocabulary, values, labels
        self.filters = filters
        self.n_classes = int(labels.max()) + 1
        self._recipes = find_recipes(vocabulary, values)
        self._literals = [np.flatnonzero(vocabulary.columns == j) for j in range(len(values))]
        # A column's complements follow its terms, in the same order.
        n_literals = np.bincount(vocabulary.columns)[vocabulary.columns]
        self._to_term = np.where(vocabulary.negated, -n_literals // 2, 0)
        # Past this, the products' Gram matrix costs more than the working sets' passes.
        self._max_products = min(int(300 * self.n_classes**0.5), 1000)

    def run(self, rows: Ints, counts: Floats, columns: Ints) -> Ints:
        """A class and then a premise for each rule. `rows` come by class, `columns` in order."""
        literals = np.concatenate([self._literals[column] for column in columns.tolist()])
        vocabulary = self.vocabulary.take(literals)
        vocabulary.columns[:] = columns.searchsorted(vocabulary.columns)
        data = self.values, self.labels, self.n_classes
        sample = take_sample(vocabulary, *data, rows, counts, columns)
        term_of = np.arange(len(literals)) + self._to_term[literals]
        grown = grow_premises(sample, self.filters, term_of)
        recipes = Recipes(self._recipes.offsets[literals], self._recipes.factors[literals])
        if expansion := expand(grown.premises, recipes, self._max_products):
            chosen = _choose_by_products(sample, grown, expansion)
        else:
            chosen = _choose_by_passes(sample, grown)
        classes, premises = chosen.nonzero()
        rules = np.empty((len(classes), 1 + self.filters.max_conditions), dtype=np.int64)
        rules[:, 0] = classes
        rules[:, 1:] = np.concatenate([literals, [-1]]).take(grown.premises.take(premises, axis=0))
        return rules


def _choose_by_products(sample: Sample, grown: Grown, expansion: Expansion) -> Bools:
    """Classes × premises: weigh each length apart (association), then together (aggregation)."""
    sums = expansion.starts, expansion.parts, expansion.factors
    n_drawn = sample.class_counts.sum()
    gram = gram_matrix(sample.memberships, expansion.products, np.sqrt(sample.counts / n_drawn))
    cross = cross_products(gram, *sums)
    targets, shares = (
        np.divide(grown.class_sums.T, n_drawn, order="C"),
        sample.class_counts / n_drawn,
    )

    weights = np.full(targets.shape, 1.0)
    for first, stop in [*pairwise(grown.starts), (0, len(grown.premises))]:
        fit_classes(cross, *sums, targets, shares, first, stop, weights)
    return weights > 0


def _choose_by_passes(sample: Sample, grown: Grown) -> Bools:
    """The same choice where the columns are many, so that the premises share few products."""
    classes = np.arange(len(sample.bounds) - 1)
    labels = classes.repeat(np.diff(sample.bounds))
    blocks = [Block(sample.memberships, labels, sample.counts / sample.counts.sum())]

    chosen = np.zeros((len(classes), len(grown.premises)), dtype=bool)
    for first, stop in pairwise(grown.starts):
        pools = [grown.premises[first:stop]] * len(classes)
        chosen[:, first:stop] = np.array(fit_pools(pools, lambda: blocks)) > 0
    pools = [grown.premises[associated] for associated in chosen]
    chosen[chosen.nonzero()] = np.concatenate(fit_pools(pools, lambda: blocks)) > 0
    return chosen
