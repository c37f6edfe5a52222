"""Playing policies in worlds that are the same for all of them."""

import enum
from collections.abc import Callable

import jax
import jax.numpy as jnp
from flax import struct
from jax import Array

from envs.instances import Instances
from envs.rules import NO_PICK, Instance, Policy, Rules, State, StateT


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


def play(env: Rules, policy: Policy, instance: Instance, chance: Array, key: Array) -> Episode:
    """Plays one episode to its last day. `key` is the policy's own randomness."""

    def day(state: State, day_key: Array) -> tuple[State, Episode]:
        picks = policy(day_key, instance, state)
        state, reward = env.end_day(instance, env.pick_all(instance, state, picks), chance)
        return state, Episode(reward, picks)

    return jax.lax.scan(day, env.reset(instance), jax.random.split(key, env.horizon))[1]


def open_world(env: Rules, instances: Instances, key: Array) -> tuple[Instance, Array, Array]:
    """The instance, the chance and the policy's key, which depend on nothing but `key`."""
    instance_key, chance_key, policy_key = jax.random.split(key, 3)
    instance = instances.draw(instance_key)
    return instance, env.draw_chance(chance_key, instance), policy_key


def play_world(env: Rules, policy: Policy, instances: Instances, key: Array) -> Episode:
    """Plays the world that `key` names."""
    return play(env, policy, *open_world(env, instances, key))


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
      The state after the picks, and the picks, [max_picks].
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
