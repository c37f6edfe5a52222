"""Policies and measures of the rewards that are worked out from any problem's rules."""

import math
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from envs.episodes import Split, pick_greedily, play_world, world_key
from envs.instances import Instances
from envs.rules import NO_PICK, Instance, Policy, Rules, State

# (key, instance, state) -> [N]. Minus infinity rules a node out.
Scores = Callable[..., Array]

_WORLDS = 16
# A problem with a list among its fields cannot be hashed, so its `repr` stands for it here.
_measured: dict[tuple[type, str, str], float] = {}


def spend_evenly(env: Rules, scores: Scores) -> Policy:
    """The policy that picks the nodes of highest score each day, up to the even budget."""

    def policy(key: Array, instance: Instance, state: State) -> Array:
        def score(now: State, picks_left: Array) -> Array:
            return scores(jax.random.fold_in(key, picks_left), instance, now)

        return pick_greedily(env, instance, state, env.even_budget(state), score)[1]

    return policy


def random_policy(env: Rules) -> Policy:
    return spend_evenly(env, lambda key, *now: jax.random.uniform(key, env.legal(*now).shape))


def return_scale(
    env: Rules, scores: Scores, source: Callable[[], Instances], coarseness: int = 1
) -> float:
    """The largest sum of absolute rewards of greedy or random play in a few training worlds.

    The default scores take N² work for each pick. With a `coarseness` above 1 they are found once
    a day, and in that many times fewer worlds.
    """

    def measure() -> float:
        greedy = spend_evenly(env, scores) if coarseness == 1 else _rank_once_a_day(env, scores)
        worlds = max(_WORLDS // coarseness, 1)
        rewards = _rewards(env, [greedy, random_policy(env)], source(), worlds)
        return float(jnp.abs(rewards).sum(axis=2).max()) or 1.0

    return _measured_once(env, f"return scale {coarseness}", measure)


def effect_of_picks(env: Rules, scores: Scores, source: Callable[[], Instances]) -> float:
    """How much greedy or random picks change the rewards, as a part of those without any pick."""

    def make_no_pick(key: Array, instance: Instance, state: State) -> Array:
        return jnp.full(env.max_picks(instance), NO_PICK)

    def measure() -> float:
        instances = source()
        idle = _rewards(env, [make_no_pick], instances, _WORLDS)
        if not idle.any():
            return math.inf
        policies = [_rank_once_a_day(env, scores), random_policy(env)]
        changes = np.abs(_rewards(env, policies, instances, _WORLDS) - idle)
        return float(changes.sum(axis=(0, 2)).max() / np.abs(idle).sum())

    return _measured_once(env, "effect of picks", measure)


def _rank_once_a_day(env: Rules, scores: Scores) -> Policy:
    """A rough `spend_evenly`, which keeps the morning's scores for all of the day's picks."""

    def policy(key: Array, instance: Instance, state: State) -> Array:
        morning = scores(key, instance, state)
        return pick_greedily(env, instance, state, env.even_budget(state), lambda *_: morning)[1]

    return policy


def _rewards(env: Rules, policies: list[Policy], instances: Instances, worlds: int) -> np.ndarray:
    """[worlds, policies, T] The daily rewards in the first training worlds."""

    @jax.jit
    def play(instances: Instances, world: Array) -> Array:
        key = world_key(Split.TRAIN, world)
        return jnp.stack([play_world(env, each, instances, key).rewards for each in policies])

    return np.stack([play(instances, world) for world in range(worlds)])


def _measured_once(env: Rules, name: str, measure: Callable[[], float]) -> float:
    if (identity := (type(env), repr(env), name)) not in _measured:
        # The caller is usually being traced. A new thread is outside that trace, and gets a number.
        with ThreadPoolExecutor(1) as outside:
            _measured[identity] = outside.submit(measure).result()
    return _measured[identity]
