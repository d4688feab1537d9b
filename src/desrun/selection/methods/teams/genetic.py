"""A genetic search for teams of members, and the objectives that it can minimise."""

from collections.abc import Callable

import numpy as np

from desrun.core.arrays import Bools, Floats
from desrun.core.parallel import chunks
from desrun.selection.methods.teams.votes import ballots
from desrun.selection.selection_set import SelectionSet

Cost = Callable[[Bools], Floats]

_CROSSOVER = 0.8
_CHUNK_ROWS = 2048


def evolve(
    cost: Cost, n_members: int, min_members: int, population: int, generations: int, seed: int
) -> Bools:
    """Search for the teams of least cost.

    Parameters
    ----------
    cost : callable
        Gives a cost for each line of an array of teams.
    n_members : int
        The size of the pool.
    min_members : int
        The smallest team allowed.
    population : int
        How many teams are kept, and how many are bred in each generation.
    generations : int
    seed : int

    Returns
    -------
    ndarray of shape (n_teams, n_members)
        The best distinct teams found, best first. Of equals, the smaller and then the older leads.
    """
    rng = np.random.default_rng(seed)
    teams, costs = np.empty((0, n_members), bool), np.empty(0)
    met: set[bytes] = set()
    for generation in range(generations + 1):
        if generation:
            young = _offspring(teams, population, rng)
        else:
            young = rng.random((population, n_members)) < 0.5
        # Fill up each team that is too small with random members.
        joining = np.argsort(rng.random(young.shape) - young, axis=1)[:, :min_members]
        np.put_along_axis(young, joining, True, axis=1)
        new = {key: team for team in young if (key := team.tobytes()) not in met}
        if new:
            met.update(new)
            young = np.array(list(new.values()))
            teams, costs = np.concatenate([teams, young]), np.concatenate([costs, cost(young)])
            kept = np.lexsort((teams.sum(axis=1), costs))[:population]
            teams, costs = teams[kept], costs[kept]
    return teams


def _offspring(ranked: Bools, count: int, rng: np.random.Generator) -> Bools:
    """Each parent is the better of two random teams. A child has one parent's flags up to a random
    place and the other's after it, and then on average one flag is flipped.
    """
    n_members = ranked.shape[1]
    mothers, fathers = ranked[rng.integers(len(ranked), size=(2, count, 2)).min(axis=2)]
    cuts = rng.integers(1, max(2, n_members), size=(count, 1))
    crossed = (np.arange(n_members) >= cuts) & (rng.random((count, 1)) < _CROSSOVER)
    flipped = rng.random(crossed.shape) < 1 / n_members
    children: Bools = np.where(crossed, fathers, mothers) ^ flipped
    return children


def error(selection: SelectionSet) -> Cost:
    """The cost that counts the rows of `selection` on which a team's vote is wrong."""
    contested = ~selection.correct.all(axis=1)
    outputs, truth = selection.outputs[contested], selection.y[contested, None]

    def cost(teams: Bools) -> Floats:
        wrong = np.zeros(len(teams))
        for rows in chunks(len(outputs), _CHUNK_ROWS):
            winners = ballots(outputs[rows], teams, selection.n_classes).winner
            wrong += np.count_nonzero(winners != truth[rows], axis=0)
        return wrong

    return cost


def double_fault(selection: SelectionSet) -> Cost:
    """The cost that counts the rows on which both of a pair err, averaged over a team's pairs."""
    wrong = (~selection.correct).astype(np.float64)
    both = wrong.T @ wrong  # Whole numbers, so BLAS has nothing to round.
    np.fill_diagonal(both, 0)

    def cost(teams: Bools) -> Floats:
        sizes = teams.sum(axis=1)
        # A lone member has no pair; it counts as paired with itself.
        faults = np.where(
            sizes > 1, ((teams @ both) * teams).sum(axis=1), teams @ wrong.sum(axis=0)
        )
        means: Floats = faults / np.maximum(sizes * (sizes - 1), 1)
        return means

    return cost


def ambiguity(selection: SelectionSet) -> Cost:
    """The cost that rewards dissent: minus how often a team's average member is outvoted."""
    outputs = selection.outputs[(selection.outputs != selection.outputs[:, :1]).any(axis=1)]

    def cost(teams: Bools) -> Floats:
        dissent = np.zeros(len(teams))
        for rows in chunks(len(outputs), _CHUNK_ROWS):
            votes = ballots(outputs[rows], teams, selection.n_classes)
            dissent += (votes.cast - votes.top).sum(axis=0)
        means: Floats = -dissent / teams.sum(axis=1)
        return means

    return cost


OBJECTIVES = {"error": error, "double_fault": double_fault, "ambiguity": ambiguity}
