"""The majority votes of many teams at once. A team is a sub-ensemble: a flag for each member."""

from typing import NamedTuple

import numpy as np

from desrun.core.arrays import Bools, Ints, kernel

ABSTAINS = -1


class Ballots(NamedTuple):
    """Each is (rows, teams)."""

    winner: Ints  # the first of the classes with most votes
    top: Ints  # its votes
    second: Ints  # the votes of the next class
    cast: Ints  # all votes


def ballots(answers: Ints, teams: Bools, n_classes: int) -> Ballots:
    """From the members' (rows, members) answers and (teams, members) flags."""
    out = np.zeros((4, len(answers), len(teams)), np.int32)
    by_member = np.array(teams.T, np.int32, order="C")
    _count(np.require(answers, np.int32, ["C", "W"]), by_member, n_classes, *out)
    return Ballots(*out)


@kernel()
def _count(
    answers: Ints, teams: Ints, n_classes: int, winner: Ints, top: Ints, second: Ints, cast: Ints
) -> None:
    n_teams = teams.shape[1]
    votes, answered = np.zeros((n_classes, n_teams), np.int32), np.zeros(n_classes, np.bool_)
    for row in range(len(answers)):
        for member in range(len(teams)):
            label = answers[row, member]
            if label != ABSTAINS:
                answered[label] = True
                for team in range(n_teams):
                    votes[label, team] += teams[member, team]
        for label in range(n_classes):
            if answered[label]:
                answered[label] = False
                for team in range(n_teams):
                    count, best = votes[label, team], top[row, team]
                    winner[row, team] = label if count > best else winner[row, team]
                    second[row, team] = max(second[row, team], min(count, best))
                    top[row, team] = max(count, best)
                    cast[row, team] += count
                    votes[label, team] = 0
