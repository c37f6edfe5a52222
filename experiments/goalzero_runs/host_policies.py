"""Policies that run as plain Python: the searching planners, and a user's own plan or function."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import jax
import numpy as np
from jax import Array
from numpy.random import Generator

from envs import NO_PICK, Env, InputError, Instances, Split, world_key
from envs.base import Instance, State
from envs.contract import check_rewards
from envs.episodes import count_nodes, open_world
from envs.readers.text import naming_errors
from envs.support.precision import matmul_precision
from envs.support.progress import note, progress_bar
from envs.support.user_code import load_module
from goalzero.campaign.compiled import case_from_env, state_from_env
from goalzero.campaign.labels import Labels
from goalzero.campaign.readers.picks import read_plan
from goalzero.campaign.selection import choose
from goalzero.campaign.simulation import find_planner

# (instance, state, its own randomness) -> today's nodes, in order.
HostPolicy = Callable[[Instance, State, Generator], list[int]]


@matmul_precision()
def host_returns(
    name: str, env: Env, instances: Instances, policy: HostPolicy, split: Split, episodes: int
) -> np.ndarray:
    """Each episode's return, on the same worlds that `Scorer` plays."""

    @jax.jit
    def begin(instances: Instances, world: int) -> tuple[Instance, Array, Array, State]:
        instance, chance, key = open_world(env, instances, world_key(split, world))
        return instance, chance, jax.random.key_data(key), env.reset(instance)

    @jax.jit
    def day(instance: Instance, state: State, picks: Array, chance: Array) -> tuple[State, Array]:
        return env.end_day(instance, env.pick_all(instance, state, picks), chance)

    rewards = np.zeros((episodes, env.horizon))
    room = count_nodes(env, instances) if env.picks_each_node_once else max(env.budget, 1)
    bar = progress_bar(name, episodes, "episode", iterable=range(episodes), leave=False, delay=3)
    for world in bar:
        instance, chance, key, state = begin(instances, world)
        rng = np.random.default_rng(np.asarray(key))
        for today in range(env.horizon):
            picks = policy(instance, state, rng)
            padded = np.array(picks + [NO_PICK] * (room - len(picks)), np.int32)
            state, rewards[world, today] = day(instance, state, padded, chance)
    check_rewards(env, rewards)
    return rewards.sum(axis=1)


def searching_planner(name: str, env: Env, instances: Instances) -> HostPolicy:
    """A campaign's planner. `auto` chooses once, on an instance of the training stream."""
    sample = jax.jit(lambda source: source.draw(world_key(Split.TRAIN, 0)))(instances)
    case = case_from_env(env, sample)
    choice = choose(case, case.initial_state(), name, seed=0)
    if choice.policy != name:
        note(f"{name} plays {choice.policy}: {choice.reason}")
    planner = find_planner(case, choice.policy)

    def policy(instance: Instance, state: State, rng: Generator) -> list[int]:
        nonlocal sample, case
        if instance is not sample:
            sample, case = instance, case_from_env(env, instance)
        return planner(case, state_from_env(state), rng)[0]

    return policy


def users_plan(path: Path, env: Env, instances: Instances) -> HostPolicy:
    """Plays a `day,node` table. A node that has been reached already is passed over, at no cost."""
    labels = _labels(env, instances)
    picks, notes = read_plan(path, getattr(env, "encoding", None))
    with naming_errors(path):
        for pick in picks:
            with naming_errors(pick.where):
                if pick.day > env.horizon:
                    raise InputError(f"the day must be from 1 to {env.horizon}")
                labels.index(pick.label)
        nodes = _nodes(env, labels, (pick.label for pick in picks))
        if len(nodes) > env.budget:
            raise InputError(f"it has {len(nodes)} picks, and the budget is {env.budget}")
    by_day: list[list[int]] = [[] for _ in range(env.horizon)]
    for pick, node in zip(picks, nodes, strict=True):
        by_day[pick.day - 1].append(node)
    if notes:
        note(f"Read {path}: {'; '.join(notes)}")
    return lambda instance, state, rng: by_day[int(state.day)]


def users_function(spec: str, env: Env, instances: Instances) -> HostPolicy:
    """Plays `FILE.py:NAME`, called as NAME(env, instance, state, labels) on NumPy arrays."""
    path, _, name = spec.rpartition(":")
    labels = _labels(env, instances)
    function = getattr(load_module(path), name, None)
    if not callable(function):
        raise InputError(f"{path} has no function {name!r}")

    def policy(instance: Instance, state: State, rng: Generator) -> list[int]:
        seen = jax.tree.map(np.array, (instance, state))
        picks = function(env, *seen, labels.names)
        with naming_errors(spec):
            if not np.iterable(picks):
                raise InputError(f"it returned {picks!r}, which is not a list of picks")
            nodes = _nodes(env, labels, (_as_label(pick, labels.names) for pick in picks))
            if len(nodes) > state.budget_left:
                raise InputError(f"it made {len(nodes)} picks with {state.budget_left} left")
        return nodes

    return policy


def _as_label(pick: Any, names: list[str]) -> str:
    if isinstance(pick, str):
        return pick
    if np.ndim(pick) or np.asarray(pick).dtype.kind not in "iu" or not 0 <= pick < len(names):
        raise InputError(f"it picked {pick!r}, which is neither a label nor a node's index")
    return names[pick]


def _nodes(env: Env, labels: Labels, names: Iterable[str]) -> list[int]:
    """A repeat is a mistake only where the rules never allow one."""
    return labels.indices(names) if env.picks_each_node_once else list(map(labels.index, names))


def _labels(env: Env, instances: Instances) -> Labels:
    return Labels(env.node_labels() or [str(node) for node in range(count_nodes(env, instances))])
