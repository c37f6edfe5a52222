"""What each person would add, by the reverse-reachable sets that others have not hit."""

import copy
from typing import Self

import numpy as np

from envs.aim.reverse_reachable import Sets, runs, starts_of


class Cover:
    """An invited person hits their sets only if they come, so a set keeps part of its weight."""

    def __init__(self, sets: Sets, turnout: np.ndarray, extra: np.ndarray | float = 0.0) -> None:
        size, count = turnout.size, sets.weights.size
        self._nodes, self._turnout, self.weights = sets.nodes, turnout, sets.weights.copy()
        self._set_starts = starts_of(sets.owners, count)
        self._node_starts = starts_of(sets.nodes, size)
        shift = count.bit_length()
        self._sets_by_node = np.sort(sets.nodes << shift | sets.owners) & (1 << shift) - 1
        self._within = extra + np.bincount(sets.nodes, sets.weights[sets.owners], size)

    @property
    def gains(self) -> np.ndarray:
        return self._turnout * self._within

    def sets_of(self, node: int) -> np.ndarray:
        return self._sets_by_node[self._node_starts[node] : self._node_starts[node + 1]]

    def by_node(self, sets: np.ndarray, amounts: np.ndarray) -> np.ndarray:
        """[N] For each node, the sum of the amounts of those of these sets that hold it."""
        members, counts = runs(self._set_starts, sets)
        return np.bincount(self._nodes[members], np.repeat(amounts, counts), self._turnout.size)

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
