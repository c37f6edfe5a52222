"""Reverse-reachable (RR) sets (Borgs et al., 2014), cut off at the deadline.

A set holds the nodes from which one root would be reached in the days left, on one draw of the
live arcs. The seeds that cover most sets reach most nodes. The sets' sizes are not known in
advance, so this is NumPy and not JAX. A member of a set is kept as a key: set × N + node.
"""

import copy
import functools
import math
from typing import NamedTuple, Self

import numpy as np
from numpy.random import Generator

from goalzero.campaign.influence.rules import InfluenceRules, InfluenceState

_SETS_PER_ROOT = 24
_SETS_PER_ROOT_WITH_MONEY = 200  # the small gains of cheap people must be told apart too
_FEWEST_SETS = 4_000
_MOST_MEMBERS = 700_000  # over all sets, unless that is fewer than `_MEMBERS_PER_NODE`
_MEMBERS_PER_NODE = 12
_FIRST_BATCH = 32


class Members:
    """An index of the sorted keys, by set and by node."""

    def __init__(self, keys: np.ndarray, num_sets: int, num_nodes: int) -> None:
        self.sets = keys // num_nodes  # [M]
        self.nodes = keys - self.sets * num_nodes  # [M]
        self.set_starts = _starts_of(self.sets, num_sets)
        self._node_starts = _starts_of(self.nodes, num_nodes)
        shift = keys.size.bit_length()  # this is a stable argsort, but faster
        self._by_node = np.sort(self.nodes << shift | np.arange(keys.size)) & (1 << shift) - 1

    def of_node(self, node: int) -> np.ndarray:
        return self._by_node[self._node_starts[node] : self._node_starts[node + 1]]


class RRSets(NamedTuple):
    members: Members
    weights: np.ndarray  # [S] what covering each set is worth: 0 if its root is reached anyway
    roots: np.ndarray  # [S]
    valid: np.ndarray  # [M] false for a member who can no longer reach the root


class Coverage:
    """The marginal gain of each person. One who may not come covers only part of a set's weight."""

    def __init__(self, sets: RRSets, attendance: np.ndarray, least: np.ndarray | float = 0) -> None:
        self._members, self._valid, self._attendance = sets.members, sets.valid, attendance
        self.weights = sets.weights.copy()  # [S] what is not covered yet
        each = sets.weights.take(sets.members.sets) * sets.valid
        self._totals = least + np.bincount(sets.members.nodes, each, attendance.size)

    @property
    def gains(self) -> np.ndarray:
        return self._attendance * self._totals

    def sets_of(self, node: int) -> np.ndarray:
        members = self._members.of_node(node)
        return self._members.sets[members[self._valid[members]]]

    def sum_by_node(self, sets: np.ndarray, amounts: np.ndarray) -> np.ndarray:
        """[N] Gives each set's amount to every one of its members."""
        members, counts = _ranges(self._members.set_starts, sets)
        each = np.repeat(amounts, counts) * self._valid[members]
        return np.bincount(self._members.nodes[members], each, self._attendance.size)

    def invite(self, node: int) -> float:
        """Covers the node's sets, and returns the weight that this gains."""
        hit = self.sets_of(node)
        hit = hit[self.weights[hit] > 0]
        taken = self.weights[hit] * self._attendance[node]
        self._totals = self._totals - self.sum_by_node(hit, taken)
        self.weights[hit] -= taken
        return float(taken.sum())

    def copy(self) -> Self:
        other = copy.copy(self)
        other.weights = self.weights.copy()
        return other


def sample_sets(case: InfluenceRules, state: InfluenceState, rng: Generator) -> RRSets:
    """Samples sets for planning. Each weighs as much as its root is worth."""
    roots, keys, covered, _ = sample_keys(case, state, rng, share=1.0)
    members = Members(keys, roots.size, case.values.size)
    return RRSets(members, case.values[roots] * ~covered, roots, np.ones(keys.size, bool))


def sample_by_value(
    case: InfluenceRules, state: InfluenceState, count: int, rng: Generator
) -> RRSets:
    """Samples independent sets of weight 0 or 1. Their roots are a stratified draw by value."""
    totals = np.cumsum(case.values * state.inactive)
    draws = (np.arange(count) + rng.random(count)) / count * totals[-1]
    roots = np.searchsorted(totals, np.minimum(draws, np.nextafter(totals[-1], 0)), "right")
    keys, covered, _ = _grow(case, state, roots, rng, keep_arcs=False)
    members = Members(keys, count, case.values.size)
    return RRSets(members, np.where(covered, 0.0, 1.0), roots, np.ones(keys.size, bool))


def most_members(case: InfluenceRules) -> int:
    return max(_MOST_MEMBERS, _MEMBERS_PER_NODE * case.values.size)


def sample_keys(
    case: InfluenceRules,
    state: InfluenceState,
    rng: Generator,
    share: float,
    keep_arcs: bool = False,
) -> tuple[np.ndarray, ...]:
    """Returns the roots and then what `_grow` does, within a share of `most_members`."""
    # Every root serves equally often, which is less noisy than drawing them.
    roots = rng.permutation(np.flatnonzero(state.inactive & (case.values > 0)))
    per_root = (
        share**2 * _SETS_PER_ROOT_WITH_MONEY if case.has_money_or_no_shows else _SETS_PER_ROOT
    )
    wanted = roots.size * math.ceil(max(per_root, _FEWEST_SETS / roots.size))
    room, batches = share * most_members(case), []
    done = members = 0
    while done < wanted and members < room:
        fitting = math.ceil((room - members) * done / members) if done else _FIRST_BATCH
        size = min(wanted - done, max(fitting, _FIRST_BATCH), 16 * done or _FIRST_BATCH)
        batch = roots[np.arange(done, done + size) % roots.size]
        keys, covered, arcs = _grow(case, state, batch, rng, keep_arcs)
        offset = done * case.values.size
        batches.append((batch, keys + offset, covered, arcs + offset))
        done, members = done + size, members + keys.size
    return tuple(np.concatenate(parts, axis=-1) for parts in zip(*batches, strict=True))


def _grow(
    case: InfluenceRules, state: InfluenceState, roots: np.ndarray, rng: Generator, keep_arcs: bool
) -> tuple[np.ndarray, ...]:
    """Grows all the sets at once, by breadth-first search against the arcs.

    Returns:
      The members' keys, sorted. For each set, whether an active node reaches its root already.
      With `keep_arcs`, the keys of the live arcs' heads and tails [2, arcs].
    """
    sampler, size = _sampler_for(case), case.values.size
    sets, nodes = np.arange(roots.size), roots
    covered, kept = np.zeros(roots.size, bool), [np.zeros((2, 0), np.int64)]
    levels = [sets * size + nodes]
    growing = levels[0]  # the members of the sets that are still growing
    for _ in range(case.days_left(state)):
        origins, tails = sampler.live_arcs_into(nodes, rng)
        sets = sets[origins]
        covered[sets[np.flatnonzero(state.active[tails])]] = True
        useful = np.flatnonzero(state.inactive[tails] & ~covered[sets])
        found = (sets * size + tails)[useful]
        if keep_arcs:
            kept.append(np.array([levels[-1][origins[useful]], found]))
        alive = np.zeros(roots.size, bool)
        alive[sets[useful]] = True
        # The last bit marks what is new, so one sort merges the two and shows the repeats.
        growing = growing.compress(alive[growing // size])
        both = np.sort(np.concatenate([growing << 1, found << 1 | 1]))
        both = both.compress(np.diff(both >> 1, prepend=-1) > 0)
        growing, found = both >> 1, both.compress(both & 1 == 1) >> 1
        if not found.size:
            break
        levels.append(found)
        sets = found // size
        nodes = found - sets * size
    return np.sort(np.concatenate(levels)), covered, np.concatenate(kept, axis=1)


class _ArcsByHead:
    def __init__(self, case: InfluenceRules, chosen: np.ndarray, numbers: np.ndarray) -> None:
        heads, tails = case.heads[chosen], case.tails[chosen]
        order = np.argsort(heads.astype(np.int64) * case.values.size + tails)
        self.starts = _starts_of(heads, case.values.size)
        self.tails, self.numbers = tails[order], numbers[order].astype(float)


class _LiveArcSampler:
    """Draws the live arcs into some nodes. For unlikely arcs it thins a Poisson process."""

    def __init__(self, case: InfluenceRules) -> None:
        likely = case.probabilities > 0.5
        self._likely = _ArcsByHead(case, likely, case.probabilities[likely])
        # At this Poisson rate, an arc is hit at least once with its own probability.
        self._rates = _ArcsByHead(case, ~likely, -np.log1p(-case.probabilities[~likely]))
        self._degrees, self._top_rate = np.diff(self._rates.starts), np.zeros(case.values.size)
        np.maximum.at(self._top_rate, np.sort(case.heads[~likely]), self._rates.numbers)

    def live_arcs_into(self, nodes: np.ndarray, rng: Generator) -> tuple[np.ndarray, ...]:
        """For each live arc, its head's position in `nodes` and its tail. An arc may come twice."""
        positions = np.arange(nodes.size)
        arcs, degrees = _ranges(self._likely.starts, nodes)
        origins = np.repeat(positions, degrees)
        won = np.flatnonzero(rng.random(arcs.size) < self._likely.numbers[arcs])

        degrees, top = self._degrees[nodes], self._top_rate[nodes]
        events = np.repeat(positions, rng.poisson(degrees * top))
        # The whole part of a draw chooses the arc, and its fraction thins to that arc's rate.
        draws = rng.random(events.size) * degrees[events]
        whole = draws.astype(np.int64)
        drawn = self._rates.starts[nodes[events]] + whole
        hit = np.flatnonzero((draws - whole) * top[events] < self._rates.numbers[drawn])
        tails = [self._likely.tails[arcs[won]], self._rates.tails[drawn[hit]]]
        return np.concatenate([origins[won], events[hit]]), np.concatenate(tails)


_sampler_for = functools.lru_cache(maxsize=1)(_LiveArcSampler)


def _ranges(starts: np.ndarray, chosen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The indices from `starts[i]` up to `starts[i + 1]` for each chosen i, and their counts."""
    first = starts[chosen]
    counts = starts[chosen + 1] - first
    indices = np.repeat(first - (np.cumsum(counts) - counts), counts)
    return indices + np.arange(indices.size), counts


def _starts_of(groups: np.ndarray, count: int) -> np.ndarray:
    """[count + 1] Where each group begins, once `groups` is sorted."""
    return np.append(0, np.cumsum(np.bincount(groups, minlength=count)))
