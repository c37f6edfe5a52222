"""RR sets that are sampled once, and serve all the later days of many simulations."""

import dataclasses

import numpy as np

from goalzero.campaign.influence.rr_sets import Members, RRSets, sample_keys
from goalzero.campaign.influence.rules import InfluenceRules, InfluenceState

_FAR = 2**14  # the hops of a member who has no path to its root


class RRSetCache:
    """Keeps the live arcs within each set.

    On a later day, a member counts if it still has a path to its root through people who are not
    reached yet. Most keep their shortest path, so that is checked first, a whole level at once.
    """

    def __init__(self, case: InfluenceRules, state: InfluenceState) -> None:
        size, inactive = case.values.size, state.inactive | state.active
        nobody_active = dataclasses.replace(state, inactive=inactive, active=case.mask([]))
        rng = np.random.default_rng(0)
        self._roots, keys, _, arcs = sample_keys(case, nobody_active, rng, 0.5, keep_arcs=True)
        self._members = Members(keys, self._roots.size, size)
        self._weights = case.values[self._roots]
        self._heads, self._tails = np.searchsorted(keys, arcs)
        self._tail_nodes = self._members.nodes[self._tails]

        is_root = self._members.nodes == self._roots[self._members.sets]
        self._hops = np.where(is_root, 0, np.int16(_FAR))
        _shorten(self._hops, self._heads, self._tails)
        parents, shortest = np.empty_like(keys), self._hops[self._heads] < self._hops[self._tails]
        parents[self._tails[shortest]] = self._heads[shortest]
        levels = (np.flatnonzero(self._hops == hop) for hop in range(1, self._hops.max() + 1))
        self._levels = [(level, parents[level]) for level in levels]

    def sets_for(self, state: InfluenceState, days_left: int) -> RRSets:
        usable = state.inactive.take(self._members.nodes) & (self._hops <= days_left)
        direct = usable.copy()
        for level, parents in self._levels[:days_left]:
            direct[level] &= direct.take(parents)
        hops = np.where(direct, self._hops, np.int16(_FAR))
        detours = np.flatnonzero((usable & ~direct).take(self._tails))
        _shorten(hops, self._heads[detours], self._tails[detours])

        weights = self._weights.copy()  # a set is worth nothing if an active node reaches its root
        exposed = self._heads[np.flatnonzero(state.active.take(self._tail_nodes))]
        weights[self._members.sets[exposed[hops[exposed] < days_left]]] = 0
        return RRSets(self._members, weights, self._roots, hops <= days_left)


def _shorten(hops: np.ndarray, heads: np.ndarray, tails: np.ndarray) -> None:
    """Lowers `hops` in place to the shortest paths over these arcs, by Bellman–Ford."""
    while (arcs := np.flatnonzero(hops.take(heads) + 1 < hops.take(tails))).size:
        np.minimum.at(hops, tails[arcs], hops[heads[arcs]] + 1)
