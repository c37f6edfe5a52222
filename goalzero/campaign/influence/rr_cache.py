"""Reverse-reachable sets that are sampled once, for all the later mornings of many simulations."""

import dataclasses

import numpy as np

from goalzero.campaign.influence.rr_sets import Members, Sets, sample_keys
from goalzero.campaign.influence.rules import InfluenceRules, InfluenceState

_FAR = 2**14  # hops, for a member who has no way to its root


class RRSetCache:
    """It keeps the arcs that succeeded within each set.

    A later morning's sets are those members who still have a way to their root, past nobody who
    has been reached. Most keep their shortest way, so that is tried first, a whole level at once.
    """

    def __init__(self, case: InfluenceRules, morning: InfluenceState) -> None:
        size, nobody = case.values.size, np.zeros_like(morning.active)
        calm = dataclasses.replace(
            morning, inactive=morning.inactive | morning.active, active=nobody
        )
        random = np.random.default_rng(0)
        self._roots, keys, _, arcs = sample_keys(case, calm, random, 0.5, keep_arcs=True)
        self._members = Members(keys, self._roots.size, size)
        self._weights = case.values[self._roots]
        self._heads, self._tails = np.searchsorted(keys, arcs)
        self._tail_nodes = self._members.nodes[self._tails]

        is_root = self._members.nodes == self._roots[self._members.owners]
        self._hops = np.where(is_root, 0, np.int16(_FAR))
        _shorten(self._hops, self._heads, self._tails)
        parents, shortest = np.empty_like(keys), self._hops[self._heads] < self._hops[self._tails]
        parents[self._tails[shortest]] = self._heads[shortest]
        levels = (np.flatnonzero(self._hops == hop) for hop in range(1, self._hops.max() + 1))
        self._levels = [(level, parents[level]) for level in levels]

    def sets_on(self, morning: InfluenceState, days_left: int) -> Sets:
        usable = morning.inactive.take(self._members.nodes) & (self._hops <= days_left)
        direct = usable.copy()
        for level, parents in self._levels[:days_left]:
            direct[level] &= direct.take(parents)
        hops = np.where(direct, self._hops, np.int16(_FAR))
        detours = np.flatnonzero((usable & ~direct).take(self._tails))
        _shorten(hops, self._heads[detours], self._tails[detours])

        weights = self._weights.copy()
        pressed = self._heads[np.flatnonzero(morning.active.take(self._tail_nodes))]
        weights[self._members.owners[pressed[hops[pressed] < days_left]]] = 0
        return Sets(self._members, weights, self._roots, hops <= days_left)


def _shorten(hops: np.ndarray, heads: np.ndarray, tails: np.ndarray) -> None:
    """Bellman and Ford's shortest paths over these arcs, in place."""
    while (arcs := np.flatnonzero(hops.take(heads) + 1 < hops.take(tails))).size:
        np.minimum.at(hops, tails[arcs], hops[heads[arcs]] + 1)
