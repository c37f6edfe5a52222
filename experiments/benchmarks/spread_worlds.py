"""Made-up networks whose true chances are known, and a simulator that shares no code with ours.

The learner's priors were tuned on `strong` and `weak` alone.
"""

import dataclasses
import itertools
from collections.abc import Callable, Iterable

import networkx as nx
import numpy as np
from numpy.random import Generator

PEOPLE = 300

Pairs = Iterable[tuple[int, int]]


@dataclasses.dataclass
class World:
    graph: nx.DiGraph  # what a user knows: the ties, perhaps each with a `kind`
    chances: dict[tuple[int, int], float]
    unprompted: float = 0.0  # the chance that someone joins on a day with no one's help


class Outbreak:
    """One campaign's hidden chance. Every planner that is given the same seed meets the same."""

    def __init__(self, world: World, rng: Generator) -> None:
        coins = zip(world.chances.items(), rng.random(len(world.chances)), strict=True)
        self._live = [tie for (tie, chance), coin in coins if coin < chance]
        self._unprompted, self._rng = world.unprompted, rng
        self.reached: set[int] = set()
        self.spreading: set[int] = set()

    def day(self, invited: set[int]) -> set[int]:
        """Returns the others who join today. They spread tomorrow, and the invited today."""
        spreading = self.spreading | invited
        joined = {head for tail, head in self._live if tail in spreading}
        joined.update(np.flatnonzero(self._rng.random(PEOPLE) < self._unprompted).tolist())
        self.spreading = joined - self.reached - invited
        self.reached |= invited | joined
        return self.spreading


def strong(rng: Generator) -> World:
    return _by_kind(_town(rng), {"list": 0.02, "work": 0.10, "close": 0.35})


def weak(rng: Generator) -> World:
    return _by_kind(_town(rng), {"list": 0.02, "work": 0.02, "close": 0.15})


def no_kinds(rng: Generator) -> World:
    graph = nx.DiGraph(nx.powerlaw_cluster_graph(PEOPLE, 3, 0.4, seed=_seed(rng)))
    return World(graph, dict.fromkeys(graph.edges, 0.1))


def uneven(rng: Generator) -> World:
    """Each tie's chance is drawn from a wide beta distribution about the mean of its kind."""
    graph = _network(
        family=_groups(rng, PEOPLE, (1, 6), 1.0),
        street=nx.watts_strogatz_graph(PEOPLE, 4, 0.1, seed=_seed(rng)).edges,
        online=_with_hubs(rng, 2),
    )
    means = _by_kind(graph, {"family": 0.3, "street": 0.12, "online": 0.04}).chances
    return World(graph, {tie: rng.beta(2 * p, 2 * (1 - p)) for tie, p in means.items()})


def useless_hubs(rng: Generator) -> World:
    """Ten hubs have 50 followers each. The clubs are among a third who follow nobody."""
    members, hubs = PEOPLE // 3, range(PEOPLE - 10, PEOPLE)
    followers = range(members, hubs.start)
    graph = _network(
        club=_groups(rng, members, (5, 11), 0.6),
        follows=[(hub, int(other)) for hub in hubs for other in rng.choice(followers, 50, False)],
        met=nx.gnm_random_graph(PEOPLE, 400, seed=_seed(rng)).edges,
    )
    return _by_kind(graph, {"club": 0.3, "follows": 0.0, "met": 0.05})


def weak_friends(rng: Generator) -> World:
    """The prior expects the opposite: here the close circles are weak, and the hubs strong."""
    return _by_kind(_town(rng), {"list": 0.15, "work": 0.05, "close": 0.02})


def in_degree(rng: Generator) -> World:
    graph = _town(rng)
    return World(graph, {(tail, head): 1 / graph.in_degree[head] for tail, head in graph.edges})


def weak_to_strong(rng: Generator, graph: nx.DiGraph) -> World:
    """All ties are from 0.15 to 2.5 times as strong as in `strong`, and each kind varies too."""
    scale = np.exp(rng.uniform(np.log(0.15), np.log(2.5)))
    chances = np.minimum(scale * rng.lognormal(np.log([0.02, 0.10, 0.35]), 0.5), 0.9)
    world = _by_kind(graph, dict(zip(["list", "work", "close"], chances.tolist(), strict=True)))
    return dataclasses.replace(world, unprompted=rng.choice([0, 0, 0.001, 0.003]))


WORLDS: dict[str, Callable[[Generator], World]] = {
    world.__name__.replace("_", "-"): world
    for world in (strong, weak, no_kinds, uneven, useless_hubs, weak_friends, in_degree)
}


def _town(rng: Generator) -> nx.DiGraph:
    """Half of the people are in circles of close friends. All have a team and a mailing list."""
    close, work = _groups(rng, PEOPLE // 2, (4, 9), 0.9), _groups(rng, PEOPLE, (8, 13), 0.3)
    return _network(close=close, work=work, list=_with_hubs(rng, 2))


def _network(**kinds: Pairs) -> nx.DiGraph:
    """Ties go both ways. A pair keeps the first kind that names it."""
    graph = nx.empty_graph(PEOPLE)
    for kind, pairs in reversed(kinds.items()):
        graph.add_edges_from(pairs, kind=kind)
    return nx.DiGraph(graph)


def _groups(rng: Generator, people: int, sizes: tuple[int, int], density: float) -> Pairs:
    """Splits the first `people` into groups, and ties a share of the pairs within each."""
    groups = np.split(rng.permutation(people), np.cumsum(rng.integers(*sizes, people)))
    pairs = (pair for group in groups for pair in itertools.combinations(group.tolist(), 2))
    return [pair for pair in pairs if rng.random() < density]


def _with_hubs(rng: Generator, ties_each: int) -> Pairs:
    people = rng.permutation(PEOPLE).tolist()
    graph = nx.barabasi_albert_graph(PEOPLE, ties_each, seed=_seed(rng))
    return [(people[one], people[other]) for one, other in graph.edges]


def _by_kind(graph: nx.DiGraph, chances: dict[str, float]) -> World:
    return World(graph, {(a, b): chances[kind] for a, b, kind in graph.edges(data="kind")})


def _seed(rng: Generator) -> int:
    return int(rng.integers(2**31))
