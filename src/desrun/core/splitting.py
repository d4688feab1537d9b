"""Stratified parts of the rows, for folds, halves and cross-fitting alike."""

import numpy as np

from desrun.core.arrays import Ints


def stratified_parts(
    labels: Ints, n_parts: int, rng: np.random.Generator, groups: Ints | None = None
) -> Ints:
    """Each row's part, from 0. A class of any size is spread evenly; a group stays whole.

    `labels` and `groups` are codes from 0. No part is empty unless rows or groups run out.
    """
    if groups is None:
        shuffled = rng.permutation(len(labels))
        parts = np.empty(len(labels), np.intp)
        parts[shuffled[np.argsort(labels[shuffled], kind="stable")]] = (
            np.arange(len(labels)) % n_parts
        )
        return parts
    groups = np.unique(groups, return_inverse=True)[1]
    counts = np.zeros((groups.max() + 1, labels.max() + 1))
    np.add.at(counts, (groups, labels), 1)
    shares = counts / np.maximum(counts.sum(axis=0), 1)
    sizes = counts.sum(axis=1)
    held, rows_held = np.zeros((n_parts, counts.shape[1])), np.zeros(n_parts)
    part_of_group = np.empty(len(counts), np.intp)
    shuffled = rng.permutation(len(counts))
    # Largest first, each to the part with least of its classes, then with fewest rows.
    for group in shuffled[np.argsort(-sizes[shuffled], kind="stable")]:
        crowding = (held * shares[group]).sum(axis=1).round(12)
        part = part_of_group[group] = np.lexsort((rows_held, crowding))[0]
        held[part] += shares[group]
        rows_held[part] += sizes[group]
    return part_of_group[groups]
