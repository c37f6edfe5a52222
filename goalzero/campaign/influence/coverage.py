"""What each person would add, by the reverse-reachable sets that others have not hit."""

import copy
from typing import Self

import numpy as np

from goalzero.campaign.influence.rr_sets import Sets


class Cover:
    """An invited person hits their sets only if they come, so a set keeps part of its weight."""

    def __init__(self, sets: Sets, turnout: np.ndarray, extra: np.ndarray | float = 0.0) -> None:
        self._members, self._inside = sets.members, sets.inside
        self._turnout, self.weights = turnout, sets.weights.copy()
        each = sets.weights.take(sets.members.owners) * sets.inside
        self._within = extra + np.bincount(sets.members.nodes, each, turnout.size)

    @property
    def gains(self) -> np.ndarray:
        return self._turnout * self._within

    def sets_of(self, node: int) -> np.ndarray:
        members = self._members.of_node(node)
        return self._members.owners[members[self._inside[members]]]

    def by_node(self, sets: np.ndarray, amounts: np.ndarray) -> np.ndarray:
        """[N] For each node, the sum of the amounts of those of these sets that hold it."""
        members, counts = self._members.of_sets(sets)
        each = np.repeat(amounts, counts) * self._inside[members]
        return np.bincount(self._members.nodes[members], each, self._turnout.size)

    def invite(self, node: int) -> float:
        """Returns what that adds."""
        hit = self.sets_of(node)
        hit = hit[self.weights[hit] > 0]
        taken = self.weights[hit] * self._turnout[node]
        self._within = self._within - self.by_node(hit, taken)
        self.weights[hit] -= taken
        return float(taken.sum())

    def copy(self) -> Self:
        other = copy.copy(self)
        other.weights = self.weights.copy()
        return other
