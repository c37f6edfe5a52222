"""Ways to run a campaign in a made-up world. They differ only in the chances that they plan on."""

import collections
import dataclasses
import functools
from collections.abc import Callable
from typing import Any

import networkx as nx
import numpy as np

from experiments.benchmarks.spread_worlds import Outbreak, World
from goalzero import Campaign

_POLICY = "rr-greedy-brisk"  # the favourite of `auto`, whose race takes longer than a campaign
_PRIOR_CHANCE, _PRIOR_TRIES, _EM_STEPS, _REFIT_AFTER = 0.1, 4, 30, (1, 2, 4)


def start(graph: nx.DiGraph, seed: int, learn: bool = True) -> Campaign:
    return Campaign.start(graph, horizon=8, budget=16, policy=_POLICY, seed=seed, learn=learn)


def play_day(campaign: Campaign, outbreak: Outbreak, picks: list[str]) -> None:
    campaign.observe(picks, sorted(outbreak.day(set(map(int, picks)))))


def _follow(world: World, outbreak: Outbreak, seed: int, *, told: bool, learn: bool) -> None:
    graph = world.graph
    if told:
        graph = graph.copy()
        nx.set_edge_attributes(graph, world.chances, "p")
    campaign = start(graph, seed, learn)
    while not campaign.finished:
        play_day(campaign, outbreak, campaign.suggest())


def _thompson(world: World, outbreak: Outbreak, seed: int) -> None:
    """Explores on purpose: each day it plans as if one draw from the posterior were the truth."""
    campaign, rng = start(world.graph, seed), np.random.default_rng(seed)
    while not campaign.finished:
        now: Any = campaign._now  # no user can ask for a draw
        case = dataclasses.replace(now.case, probabilities=now.informed.belief.draw(rng)[0])
        (picks,) = case.planners[_POLICY](case, now.state, rng)
        play_day(campaign, outbreak, now.labels.named(picks))


def _simple(world: World, outbreak: Outbreak, seed: int) -> None:
    """Starts from 1 / in-degree, and then plans on one chance for each kind, found by EM."""
    campaign, graph = start(world.graph, seed, learn=False), world.graph
    kinds = sorted({kind for *_, kind in graph.edges(data="kind", default="")})
    tries: list[np.ndarray] = []
    joined: list[bool] = []
    while not campaign.finished:
        picks = campaign.suggest()
        invited = set(map(int, picks))
        exposed: dict[int, np.ndarray] = collections.defaultdict(lambda: np.zeros(len(kinds)))
        for _, person, kind in graph.edges(outbreak.spreading | invited, "kind", default=""):
            if person not in outbreak.reached and person not in invited:
                exposed[person][kinds.index(kind)] += 1
        play_day(campaign, outbreak, picks)
        tries += exposed.values()
        joined += [person in outbreak.reached for person in exposed]
        if campaign.day - 1 in _REFIT_AFTER:
            chances = fit_by_em(np.reshape(tries, (-1, len(kinds))), np.array(joined)).tolist()
            by_kind = dict(zip(kinds, chances, strict=True))
            campaign.amend(probability=by_kind.get("", by_kind))


def fit_by_em(tries: np.ndarray, joined: np.ndarray) -> np.ndarray:
    """Saito et al. (2008), with one chance for each kind. `tries` is [trials, kinds]."""
    chances = np.full(tries.shape[1], _PRIOR_CHANCE)
    for _ in range(_EM_STEPS):
        of_any = 1 - np.prod((1 - chances) ** tries, axis=1)
        successes = np.sum(tries * chances * (joined / of_any)[:, None], axis=0)
        chances = (successes + _PRIOR_CHANCE * _PRIOR_TRIES) / (tries.sum(axis=0) + _PRIOR_TRIES)
    return chances


WAYS: dict[str, Callable[[World, Outbreak, int], None]] = {
    "told": functools.partial(_follow, told=True, learn=False),
    "fixed": functools.partial(_follow, told=False, learn=False),
    "learned": functools.partial(_follow, told=False, learn=True),
    "told-and-learned": functools.partial(_follow, told=True, learn=True),
    "thompson": _thompson,
    "simple": _simple,
}
