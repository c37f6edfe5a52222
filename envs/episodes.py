"""Playing episodes.

A world is an instance with all of its chance. One key determines it, so every policy can be played
in the same worlds.
"""

import enum
from collections.abc import Callable

import jax
import jax.numpy as jnp
from flax import struct
from jax import Array

from envs.instances import Instances
from envs.rules import NO_PICK, Instance, Policy, Rules, State, StateT
from envs.support.precision import matmul_precision


class Split(enum.IntEnum):
    """The three separate streams of worlds. These numbers seed them, so they must not change."""

    TRAIN = 0
    VALIDATION = 1
    TEST = 2


class Episode(struct.PyTreeNode):
    rewards: Array  # [T]
    picks: Array  # [T, max_picks], as the policy gave them


def split_key(split: Split) -> Array:
    """The root key of a split. It is folded twice so that no user's seed can equal it."""
    return jax.random.fold_in(jax.random.fold_in(jax.random.key(0), 0x5EED), split.value)


def world_key(split: Split, index: Array | int) -> Array:
    """The key of a split's `index`-th world."""
    return jax.random.fold_in(split_key(split), index)


@matmul_precision()
def play(env: Rules, policy: Policy, instance: Instance, chance: Array, key: Array) -> Episode:
    """Plays one episode to its last day. `key` is the policy's own randomness."""

    def day(state: State, day_key: Array) -> tuple[State, Episode]:
        picks = policy(day_key, instance, state)
        state, reward = env.end_day(instance, env.pick_all(instance, state, picks), chance)
        return state, Episode(reward, picks)

    return jax.lax.scan(day, env.reset(instance), jax.random.split(key, env.horizon))[1]


@matmul_precision()
def open_world(env: Rules, instances: Instances, key: Array) -> tuple[Instance, Array, Array]:
    """Draws the world that `key` names: its instance, its chance, and a key for the policy."""
    instance_key, chance_key, policy_key = jax.random.split(key, 3)
    instance = instances.draw(instance_key)
    return instance, env.draw_chance(chance_key, instance), policy_key


def play_world(env: Rules, policy: Policy, instances: Instances, key: Array) -> Episode:
    """Plays the world that `key` names."""
    return play(env, policy, *open_world(env, instances, key))


@matmul_precision()
def pick_greedily(
    env: Rules,
    instance: Instance,
    state: StateT,
    budget: Array,
    score: Callable[[StateT, Array], Array],
) -> tuple[StateT, Array]:
    """Keeps picking the legal node of highest score.

    Stops after `budget` picks, or when no legal node scores above minus infinity.

    Args:
      score: (state, picks left today) -> [N].

    Returns:
      The afterstate, and the picks, [max_picks].
    """

    def unfinished(carry: tuple[StateT, Array, Array, Array]) -> Array:
        _, _, count, stuck = carry
        return (count < budget) & ~stuck

    def pick(carry: tuple[StateT, Array, Array, Array]) -> tuple[StateT, Array, Array, Array]:
        now, picks, count, _ = carry
        scores = jnp.where(env.legal(instance, now), score(now, budget - count), -jnp.inf)
        best = jnp.argmax(scores)
        stuck = scores[best] == -jnp.inf
        node = jnp.where(stuck, NO_PICK, best)
        return env.pick(instance, now, node), picks.at[count].set(node), count + 1, stuck

    empty = jnp.full(env.max_picks(instance), NO_PICK)
    start = (state, empty, jnp.int32(0), jnp.bool_(False))
    return jax.lax.while_loop(unfinished, pick, start)[:2]


def count_nodes(env: Rules, instances: Instances) -> int:
    def available(instances: Instances) -> Array:
        instance = instances.draw(jax.random.key(0))
        return env.available(instance, env.reset(instance))

    return jax.eval_shape(available, instances).size
