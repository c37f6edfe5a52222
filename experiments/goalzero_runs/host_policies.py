"""Policies that run as plain Python: the searching planners, and a user's own plan or function."""

import runpy
from collections.abc import Callable
from pathlib import Path
from typing import Any

import jax
import numpy as np

from envs import NO_PICK, Env, InputError, Instances, Pool, Split, world_key
from envs.episodes import open_world
from envs.problems import ProblemConfig
from envs.progress import progress_bar
from envs.readers.files import read_places
from envs.readers.labels import Labels
from envs.readers.table import split_rows
from envs.readers.text import naming_errors, read_lines
from envs.sop.city_map import depot_first
from experiments.cli.command import note
from experiments.goalzero_runs.scoring import count_nodes
from goalzero.campaign.bridge import as_model, as_morning
from goalzero.campaign.choice import choose, make_planner

# (instance, state, its own randomness) -> today's nodes, in order.
HostPolicy = Callable[[Any, Any, np.random.Generator], list[int]]


def host_returns(
    name: str,
    env: Env,
    instances: Instances,
    policy: HostPolicy,
    split: Split,
    episodes: int,
) -> np.ndarray:
    """[episodes] on the same worlds as `Scorer`'s."""

    @jax.jit
    def begin(instances: Instances, world: int) -> tuple[Any, ...]:
        instance, chance, key = open_world(env, instances, world_key(split, world))
        return instance, chance, jax.random.key_data(key), env.reset(instance)

    @jax.jit
    def day(instance: Any, state: Any, picks: jax.Array, chance: jax.Array) -> tuple[Any, Any]:
        return env.end_day(instance, env.pick_all(instance, state, picks), chance)

    returns, room, only = np.zeros(episodes), count_nodes(env, instances), None
    for world in progress_bar(
        name, episodes, "episode", iterable=range(episodes), leave=False, delay=3
    ):
        instance, chance, key, state = begin(instances, world)
        if isinstance(instances, Pool):  # a file's: one object, so that planners prepare it once
            instance = only = only or instance
        random = np.random.default_rng(np.asarray(key))
        for _ in range(env.horizon):
            picks = policy(instance, state, random)
            padded = np.pad(
                np.array(picks, np.int32), (0, room - len(picks)), constant_values=NO_PICK
            )
            state, reward = day(instance, state, padded, chance)
            returns[world] += float(reward)
    return returns


def searching_planner(name: str, env: ProblemConfig, instances: Instances) -> HostPolicy:
    """What must be chosen by simulation is chosen once, on an instance of the training stream."""
    latest: list[Any] = [None, None]
    sample = jax.jit(lambda source: source.draw(world_key(Split.TRAIN, 0)))(instances)
    choice = choose(as_model(env, sample), name, seed=0)
    if choice.policy != name:
        note(f"{name} plays {choice.policy}: {choice.reason}")
    planner = make_planner(choice.policy)

    def policy(instance: Any, state: Any, random: np.random.Generator) -> list[int]:
        if instance is not latest[0]:
            latest[:] = instance, as_model(env, instance)
        return planner(latest[1], as_morning(state), random)

    return policy


def users_plan(path: Path, env: ProblemConfig, instances: Instances) -> HostPolicy:
    """A `day,node` table. A node that has been reached already is passed over, at no cost."""
    lines, labels = read_lines(path), _labels(env, instances)
    with naming_errors(path):
        rows = list(split_rows(lines))
        if not rows or [cell.casefold() for cell in rows[0].cells[:2]] != ["day", "node"]:
            raise InputError("a plan starts with the header day,node")
        days = [row.cell(0) for row in rows[1:]]
        for row, day in zip(rows[1:], days, strict=True):
            if not (day.isdecimal() and len(day) < 9 and 1 <= int(day) <= env.horizon):
                raise InputError(f"line {row.line}: the day must be from 1 to {env.horizon}")
        nodes = labels.indices(row.cell(1) for row in rows[1:])
        if len(nodes) > env.budget:
            raise InputError(f"it has {len(nodes)} picks, and the budget is {env.budget}")
    by_day: list[list[int]] = [[] for _ in range(env.horizon)]
    for day, node in zip(days, nodes, strict=True):
        by_day[int(day) - 1].append(node)
    return lambda instance, state, random: by_day[int(state.day)]


def users_function(spec: str, env: ProblemConfig, instances: Instances) -> HostPolicy:
    """`FILE.py:NAME`, called as NAME(env, instance, state, labels) on NumPy arrays."""
    path, _, name = spec.rpartition(":")
    labels = _labels(env, instances)
    if not Path(path).is_file():
        raise InputError(f"the policy's file {path} does not exist")
    function = _calling_users_code(spec, lambda: runpy.run_path(path)).get(name)
    if not callable(function):
        raise InputError(f"{path} has no function {name!r}")

    def policy(instance: Any, state: Any, random: np.random.Generator) -> list[int]:
        seen = jax.tree.map(np.array, (instance, state))
        picks = _calling_users_code(spec, lambda: list(function(env, *seen, labels.names)))
        with naming_errors(spec):
            nodes = labels.indices(_as_label(pick, labels.names) for pick in picks)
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


def _calling_users_code(spec: str, call: Callable[[], Any]) -> Any:
    try:
        return call()
    except Exception as error:
        raise InputError(f"{spec} failed: {type(error).__name__}: {error}") from None


def _labels(env: ProblemConfig, instances: Instances) -> Labels:
    if not env.instance:
        return Labels([str(node) for node in range(count_nodes(env, instances))])
    if env.problem == "aim":
        return Labels(env.network().labels)
    places = read_places(env.instance)
    return Labels([places.labels[i] for i in depot_first(len(places.labels), places.depot)])
