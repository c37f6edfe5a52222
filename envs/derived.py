"""Policies and a scale of returns that are worked out from any problem's rules."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import jax
import jax.numpy as jnp
from jax import Array

from envs.episodes import Split, pick_greedily, play_world, world_key
from envs.instances import Instances
from envs.rules import Instance, Policy, Rules, State

# (key, instance, state) -> [N]. Minus infinity rules a node out.
Scores = Callable[..., Array]

_SCALE_WORLDS = 16
# A problem with a list among its fields cannot be hashed, so its `repr` stands for it here.
_scales: dict[tuple[type, str], float] = {}


def spend_evenly(env: Rules, scores: Scores) -> Policy:
    """The policy that picks the nodes of highest score each day, up to the even budget."""

    def policy(key: Array, instance: Instance, state: State) -> Array:
        def score(now: State, picks_left: Array) -> Array:
            return scores(jax.random.fold_in(key, picks_left), instance, now)

        return pick_greedily(env, instance, state, env.even_budget(state), score)[1]

    return policy


def random_policy(env: Rules) -> Policy:
    return spend_evenly(env, lambda key, *now: jax.random.uniform(key, env.legal(*now).shape))


def return_scale(env: Rules, scores: Scores, source: Callable[[], Instances]) -> float:
    """The largest sum of absolute rewards of greedy or random play in a few training worlds."""

    def absolute_return(instances: Instances, world: Array) -> Array:
        key = world_key(Split.TRAIN, world)
        policies = spend_evenly(env, scores), random_policy(env)
        rewards = jnp.stack([play_world(env, each, instances, key).rewards for each in policies])
        return jnp.abs(rewards).sum(axis=1).max()

    def measure() -> float:
        instances, play = source(), jax.jit(absolute_return)
        return max(float(play(instances, world)) for world in range(_SCALE_WORLDS)) or 1.0

    if (identity := (type(env), repr(env))) not in _scales:
        # The caller is usually being traced. A new thread is outside that trace, and gets a number.
        with ThreadPoolExecutor(1) as outside:
            _scales[identity] = outside.submit(measure).result()
    return _scales[identity]
