"""Playing policies in worlds that are the same for all of them."""

import enum
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
from flax import struct
from jax import Array

from envs.base import NO_PICK, Env, Policy
from envs.instances import Instances


class Split(enum.IntEnum):
    """Separate streams of worlds. The values seed them, so they never change."""

    TRAIN = 0
    VALIDATION = 1
    TEST = 2


class Episode(struct.PyTreeNode):
    rewards: Array  # [T]
    picks: Array  # [T, max_picks], as the policy gave them


def split_key(split: Split) -> Array:
    """The root of a stream. It is folded twice so that no user's seed can equal it."""
    return jax.random.fold_in(jax.random.fold_in(jax.random.key(0), 0x5EED), split.value)


def world_key(split: Split, index: Array | int) -> Array:
    """The key of a stream's `index`-th world, however many worlds are asked for."""
    return jax.random.fold_in(split_key(split), index)


def play(env: Env, policy: Policy, instance: Any, chance: Array, key: Array) -> Episode:
    """Plays one episode to its last day. `key` is the policy's own randomness."""

    def day(state: Any, day_key: Array) -> tuple[Any, Episode]:
        picks = policy(day_key, instance, state)
        state, reward = env.end_day(instance, env.pick_all(instance, state, picks), chance)
        return state, Episode(reward, picks)

    return jax.lax.scan(day, env.reset(instance), jax.random.split(key, env.horizon))[1]


def open_world(env: Env, instances: Instances, key: Array) -> tuple[Any, Array, Array]:
    """The instance, the chance and the policy's key, which depend on nothing but `key`."""
    instance_key, chance_key, policy_key = jax.random.split(key, 3)
    instance = instances.draw(instance_key)
    return instance, env.draw_chance(chance_key, instance), policy_key


def play_world(env: Env, policy: Policy, instances: Instances, key: Array) -> Episode:
    """Plays the world that `key` names."""
    return play(env, policy, *open_world(env, instances, key))


def pick_greedily(
    env: Env, instance: Any, state: Any, budget: Array, score: Callable[[Any, Array], Array]
) -> tuple[Any, Array]:
    """Keeps picking the legal node of highest score.

    Stops after `budget` picks, or when no legal node scores above minus infinity.

    Args:
      score: (state, picks left today) -> [N].

    Returns:
      The state after the picks, and the picks, [max_picks].
    """

    def unfinished(carry: tuple[Any, Array, Array, Array]) -> Array:
        _, _, count, stuck = carry
        return (count < budget) & ~stuck

    def pick(carry: tuple[Any, Array, Array, Array]) -> tuple[Any, Array, Array, Array]:
        now, picks, count, _ = carry
        scores = jnp.where(env.legal(instance, now), score(now, budget - count), -jnp.inf)
        best = jnp.argmax(scores)
        stuck = scores[best] == -jnp.inf
        node = jnp.where(stuck, NO_PICK, best)
        return env.pick(instance, now, node), picks.at[count].set(node), count + 1, stuck

    empty = jnp.full(env.max_picks(instance), NO_PICK)
    start = (state, empty, jnp.int32(0), jnp.bool_(False))
    return jax.lax.while_loop(unfinished, pick, start)[:2]
