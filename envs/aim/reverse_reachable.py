"""Greedy seeding on reverse-reachable sets (Borgs et al., 2014), cut off at the deadline.

A set holds the nodes from which one root would be reached in the days left, on one throw of the
coins. The seeds that hit most sets reach most nodes. This runs on the host, since the sets' sizes
are not known in advance.
"""

import functools
import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import sparse

from envs.aim.spread import Spread, SpreadMorning
from envs.case import Planner


class _Schedule(NamedTuple):
    """A large first day starts cascades early, and the last days' seeds have no time to spread."""

    opening: float  # the least part of the budget that day 1 spends
    span: float  # the part of the horizon over which the rest is spent evenly


SCHEDULES = {"brisk": _Schedule(0.2, 0.8), "even": _Schedule(0, 1), "early": _Schedule(0.3, 0.5)}

_SETS_A_ROOT = 24
_FEWEST_SETS = 4_000
_MOST_MEMBERS = 700_000  # over all sets, unless the graph is so large that this is too few
_MEMBERS_A_NODE = 12
_FIRST_BATCH = 32
_LIKELY = 0.5


def rr_greedy(schedule: str, quick: bool = False) -> Planner:
    effort = 0.5 if quick else 1.0  # it scales the number of sets

    def plan(case: Spread, morning: SpreadMorning, random: np.random.Generator) -> list[int]:
        open_to_picks = morning.inactive & ~morning.barred
        count = min(_picks_today(case, morning, SCHEDULES[schedule]), open_to_picks.sum())
        if count == 0 or not case.values[morning.inactive].any():
            return []
        batches = list(sample_sets(case, morning, random, effort))
        sets = sparse.vstack([members for members, _ in batches], format="csr")
        weights = np.concatenate([weights for _, weights in batches])
        # A node that no set happened to hold still brings its own value.
        own = np.where(open_to_picks, 1e-6 * case.values, -np.inf)
        return _cover(sets, weights, own, count)

    return plan


def sample_sets(
    case: Spread, morning: SpreadMorning, random: np.random.Generator, effort: float
) -> Iterator[tuple[sparse.csr_array, np.ndarray]]:
    """Batches of sets [S, N], and their roots' values: 0 where the root is reached anyway."""
    # Every root serves equally often, which is less noisy than drawing them.
    roots = random.permutation(np.flatnonzero(morning.inactive & (case.values > 0)))
    wanted = roots.size * math.ceil(effort * max(_SETS_A_ROOT, _FEWEST_SETS / roots.size))
    room = effort * max(_MOST_MEMBERS, _MEMBERS_A_NODE * case.values.size)
    done = members = 0
    while done < wanted and members < room:
        fitting = math.ceil((room - members) * done / members) if done else _FIRST_BATCH
        size = min(wanted - done, max(fitting, _FIRST_BATCH), 16 * done or _FIRST_BATCH)
        batch = roots[np.arange(done, done + size) % roots.size]
        sets, covered = _grow(case, morning, batch, random)
        yield sets, case.values[batch] * ~covered
        done, members = done + size, members + sets.nnz


def _picks_today(case: Spread, morning: SpreadMorning, schedule: _Schedule) -> int:
    days = max(_round_up(schedule.span * case.horizon) - morning.day, 1)
    part = max(1 / days, schedule.opening * (morning.day == 0))
    return min(_round_up(part * morning.budget_left), case.most_today(morning))


def _round_up(value: float) -> int:
    return math.ceil(value - 1e-9)  # a whole number may come out a little too large


def _grow(
    case: Spread, morning: SpreadMorning, roots: np.ndarray, random: np.random.Generator
) -> tuple[sparse.csr_array, np.ndarray]:
    """All the sets at once, a hop at a time. A member's key is its set times N plus its node."""
    arcs, size = _arcs_into(case), case.values.size
    owners, nodes = np.arange(roots.size), roots
    keys, covered = owners * size + nodes, np.zeros(roots.size, bool)
    for _ in range(case.days_left(morning)):
        origins, tails = arcs.throw(nodes, random)
        owners = owners[origins]
        covered[owners[morning.active[tails]]] = True
        found = np.sort((owners * size + tails)[morning.inactive[tails] & ~covered[owners]])
        known = keys[np.minimum(np.searchsorted(keys, found), keys.size - 1)] == found
        found = found[~known & (np.diff(found, prepend=-1) > 0)]
        if not found.size:
            break
        keys = np.sort(np.concatenate([keys, found]), kind="stable")  # a merge of two runs
        owners, nodes = np.divmod(found, size)
    owners, nodes = np.divmod(keys, size)
    starts = np.append(0, np.cumsum(np.bincount(owners)))
    return sparse.csr_array((np.ones(keys.size), nodes, starts), (roots.size, size)), covered


class _ArcsInto:
    """Throws the coins of all arcs into some nodes, without visiting each unlikely arc."""

    def __init__(self, case: Spread) -> None:
        size, likely = case.values.size, case.probabilities > _LIKELY

        def by_head(chosen: np.ndarray, values: np.ndarray) -> sparse.csr_array:
            ends = (case.heads[chosen], case.tails[chosen])
            return sparse.csr_array((values.astype(float), ends), (size, size))

        self._likely = by_head(likely, case.probabilities[likely])
        # An arc that is hit a Poisson number of times at this rate is hit with its probability.
        self._rates = by_head(~likely, -np.log1p(-case.probabilities[~likely]))
        self._top_rate = self._rates.max(axis=1).toarray().ravel()
        self._degrees = np.diff(self._likely.indptr), np.diff(self._rates.indptr)

    def throw(self, nodes: np.ndarray, random: np.random.Generator) -> tuple[np.ndarray, ...]:
        """For each success, its head's place in `nodes` and its tail. Some may come twice."""
        places, degrees = np.arange(nodes.size), self._degrees[0][nodes]
        origins = np.repeat(places, degrees)
        offsets = self._likely.indptr[nodes] - (np.cumsum(degrees) - degrees)
        arcs = offsets[origins] + np.arange(origins.size)
        won = random.random(arcs.size) < self._likely.data[arcs]

        degrees, top = self._degrees[1][nodes], self._top_rate[nodes]
        throwers = np.repeat(places, random.poisson(degrees * top))
        # The whole part of a throw chooses the arc, and its fraction thins to that arc's rate.
        fraction, whole = np.modf(random.random(throwers.size) * degrees[throwers])
        thrown = self._rates.indptr[nodes][throwers] + whole.astype(np.int64)
        hit = fraction * top[throwers] < self._rates.data[thrown]
        tails = [self._likely.indices[arcs[won]], self._rates.indices[thrown[hit]]]
        return np.concatenate([origins[won], throwers[hit]]), np.concatenate(tails)


_arcs_into = functools.lru_cache(maxsize=1)(_ArcsInto)


def _cover(sets: sparse.csr_array, weights: np.ndarray, own: np.ndarray, count: int) -> list[int]:
    by_node, gains = sets.tocsc(), own + weights @ sets
    picks: list[int] = []
    while len(picks) < count and gains[best := int(gains.argmax())] > 0:
        hit = by_node.indices[by_node.indptr[best] : by_node.indptr[best + 1]]
        gains -= weights[hit] @ sets[hit]
        gains[best], weights[hit] = -np.inf, 0
        picks.append(best)
    return picks
