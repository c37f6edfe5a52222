"""Reverse-reachable sets (Borgs et al., 2014), cut off at the deadline.

A set holds the nodes from which one root would be reached in the days left, on one throw of the
coins. The seeds that hit most sets reach most nodes. This runs on the host, since the sets' sizes
are not known in advance.
"""

import functools
import math
from typing import NamedTuple

import numpy as np

from goalzero.campaign.influence.rules import InfluenceRules, InfluenceState

_SETS_A_ROOT = 24
_PRICED_SETS_A_ROOT = 200  # cheap people's small gains must be told apart too
_FEWEST_SETS = 4_000
_MOST_MEMBERS = 700_000  # over all sets, unless the graph is so large that this is too few
_MEMBERS_A_NODE = 12
_FIRST_BATCH = 32
_LIKELY = 0.5


class Members:
    """Who is in which set, both ways round. A key is a member's set times N plus its node."""

    def __init__(self, keys: np.ndarray, sets: int, size: int) -> None:
        self.owners = keys // size  # [M] in rising order
        self.nodes = keys - self.owners * size
        self._set_starts = starts_of(self.owners, sets)
        self._node_starts = starts_of(self.nodes, size)
        shift = keys.size.bit_length()
        self._by_node = np.sort(self.nodes << shift | np.arange(keys.size)) & (1 << shift) - 1

    def of_node(self, node: int) -> np.ndarray:
        return self._by_node[self._node_starts[node] : self._node_starts[node + 1]]

    def of_sets(self, sets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Their members, and how many each has."""
        return runs(self._set_starts, sets)


class Sets(NamedTuple):
    members: Members
    weights: np.ndarray  # [S] what hitting each set is worth: 0 if its root is reached anyway
    roots: np.ndarray  # [S]
    inside: np.ndarray  # [M] false for a member who no longer counts

    @classmethod
    def of(
        cls, case: InfluenceRules, keys: np.ndarray, weights: np.ndarray, roots: np.ndarray
    ) -> "Sets":
        members = Members(keys, roots.size, case.values.size)
        return cls(members, weights, roots, np.ones(keys.size, bool))


def sample_sets(case: InfluenceRules, morning: InfluenceState, random: np.random.Generator) -> Sets:
    """Each set weighs as much as its root is worth."""
    roots, keys, covered, _ = sample_keys(case, morning, random, share=1.0)
    return Sets.of(case, keys, case.values[roots] * ~covered, roots)


def sample_by_value(
    case: InfluenceRules, morning: InfluenceState, count: int, random: np.random.Generator
) -> Sets:
    """Independent sets of weight 0 or 1, with roots drawn by value, one from each stratum."""
    totals = np.cumsum(case.values * morning.inactive)
    draws = (np.arange(count) + random.random(count)) / count * totals[-1]
    roots = np.searchsorted(totals, np.minimum(draws, np.nextafter(totals[-1], 0)), "right")
    keys, covered, _ = _grow(case, morning, roots, random)
    return Sets.of(case, keys, 1.0 * ~covered, roots)


def room_for_members(case: InfluenceRules) -> int:
    return max(_MOST_MEMBERS, _MEMBERS_A_NODE * case.values.size)


def runs(starts: np.ndarray, chosen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The indices from `starts[i]` up to `starts[i + 1]` for each chosen i, and their counts."""
    first = starts[chosen]
    counts = starts[chosen + 1] - first
    indices = np.repeat(first - (np.cumsum(counts) - counts), counts)
    return indices + np.arange(indices.size), counts


def starts_of(groups: np.ndarray, count: int) -> np.ndarray:
    """[count + 1] Where each group begins, once `groups` is sorted."""
    return np.append(0, np.cumsum(np.bincount(groups, minlength=count)))


def sample_keys(
    case: InfluenceRules,
    morning: InfluenceState,
    random: np.random.Generator,
    share: float,
    keep_arcs: bool = False,
) -> tuple[np.ndarray, ...]:
    """The roots, then as `_grow`. It goes in batches, to stay within a share of the room."""
    # Every root serves equally often, which is less noisy than drawing them.
    roots = random.permutation(np.flatnonzero(morning.inactive & (case.values > 0)))
    each = max(share**2 * _PRICED_SETS_A_ROOT * case.priced, _SETS_A_ROOT)
    wanted = roots.size * math.ceil(max(each, _FEWEST_SETS / roots.size))
    room, batches = share * room_for_members(case), []
    done = members = 0
    while done < wanted and members < room:
        fitting = math.ceil((room - members) * done / members) if done else _FIRST_BATCH
        size = min(wanted - done, max(fitting, _FIRST_BATCH), 16 * done or _FIRST_BATCH)
        batch = roots[np.arange(done, done + size) % roots.size]
        keys, covered, arcs = _grow(case, morning, batch, random, keep_arcs)
        offset = done * case.values.size
        batches.append((batch, keys + offset, covered, arcs + offset))
        done, members = done + size, members + keys.size
    return tuple(np.concatenate(parts, axis=-1) for parts in zip(*batches, strict=True))


def _grow(
    case: InfluenceRules,
    morning: InfluenceState,
    roots: np.ndarray,
    random: np.random.Generator,
    keep_arcs: bool = False,
) -> tuple[np.ndarray, ...]:
    """All the sets at once, a hop at a time.

    Returns:
      The members' keys in order, each its set times N plus its node. For each set, whether an
      active node reaches its root. If asked for, the keys of the successful arcs' heads and tails.
    """
    arcs, size = _arcs_into(case), case.values.size
    owners, nodes = np.arange(roots.size), roots
    covered, kept = np.zeros(roots.size, bool), [np.zeros((2, 0), np.int64)]
    levels = [owners * size + nodes]
    growing = levels[0]  # the members of the sets that have not ended
    for _ in range(case.days_left(morning)):
        origins, tails = arcs.throw(nodes, random)
        owners = owners[origins]
        covered[owners[np.flatnonzero(morning.active[tails])]] = True
        useful = np.flatnonzero(morning.inactive[tails] & ~covered[owners])
        found = (owners * size + tails)[useful]
        if keep_arcs:
            kept.append(np.array([levels[-1][origins[useful]], found]))
        alive = np.zeros(roots.size, bool)
        alive[owners[useful]] = True
        # The last bit marks what is new, so one sort merges the two and shows the repeats.
        growing = growing.compress(alive[growing // size])
        both = np.sort(np.concatenate([growing << 1, found << 1 | 1]))
        both = both.compress(np.diff(both >> 1, prepend=-1) > 0)
        growing, found = both >> 1, both.compress(both & 1 == 1) >> 1
        if not found.size:
            break
        levels.append(found)
        owners = found // size
        nodes = found - owners * size
    return np.sort(np.concatenate(levels)), covered, np.concatenate(kept, axis=1)


class _ByHead(NamedTuple):
    starts: np.ndarray  # [N + 1]
    tails: np.ndarray
    numbers: np.ndarray


class _ArcsInto:
    """Throws the coins of all arcs into some nodes, without visiting each unlikely arc."""

    def __init__(self, case: InfluenceRules) -> None:
        size, likely = case.values.size, case.probabilities > _LIKELY

        def by_head(chosen: np.ndarray, numbers: np.ndarray) -> _ByHead:
            heads, tails = case.heads[chosen], case.tails[chosen]
            order = np.argsort(heads.astype(np.int64) * size + tails)
            return _ByHead(starts_of(heads, size), tails[order], numbers[order].astype(float))

        self._likely = by_head(likely, case.probabilities[likely])
        # An arc that is hit a Poisson number of times at this rate is hit with its probability.
        self._rates = by_head(~likely, -np.log1p(-case.probabilities[~likely]))
        self._degrees, self._top_rate = np.diff(self._rates.starts), np.zeros(size)
        np.maximum.at(self._top_rate, np.sort(case.heads[~likely]), self._rates.numbers)

    def throw(self, nodes: np.ndarray, random: np.random.Generator) -> tuple[np.ndarray, ...]:
        """For each success, its head's place in `nodes` and its tail. Some may come twice."""
        places = np.arange(nodes.size)
        arcs, degrees = runs(self._likely.starts, nodes)
        origins = np.repeat(places, degrees)
        won = np.flatnonzero(random.random(arcs.size) < self._likely.numbers[arcs])

        degrees, top = self._degrees[nodes], self._top_rate[nodes]
        throwers = np.repeat(places, random.poisson(degrees * top))
        # The whole part of a throw chooses the arc, and its fraction thins to that arc's rate.
        throws = random.random(throwers.size) * degrees[throwers]
        whole = throws.astype(np.int64)
        thrown = self._rates.starts[nodes[throwers]] + whole
        hit = np.flatnonzero((throws - whole) * top[throwers] < self._rates.numbers[thrown])
        tails = [self._likely.tails[arcs[won]], self._rates.tails[thrown[hit]]]
        return np.concatenate([origins[won], throwers[hit]]), np.concatenate(tails)


_arcs_into = functools.lru_cache(maxsize=1)(_ArcsInto)
