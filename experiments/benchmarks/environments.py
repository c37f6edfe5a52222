"""The rules of AIM and SOP, without an agent."""

from collections.abc import Iterator

import jax
import jax.numpy as jnp
from jax import Array

from envs import play
from envs.base import Instance
from envs.problems import PROBLEMS
from envs.support.batching import map_batch
from experiments.benchmarks.timing import Row, time_jitted

_EPISODES = 1024


def steps() -> Iterator[Row]:
    """The picks are fixed, so that no policy is timed. A step is a pick or a day's end."""
    return map(_steps, ["aim", "sop"])


def _steps(name: str) -> Row:
    env, key = PROBLEMS[name], jax.random.key(0)
    picks = 1 + jnp.arange(env.budget).reshape(env.horizon, -1)

    def episode(instance: Instance, key: Array) -> Array:
        chance = env.draw_chance(key, instance)
        return play(env, lambda _, __, state: picks[state.day], instance, chance, key).rewards

    batch = jax.jit(lambda instance, keys: map_batch(lambda key: episode(instance, key), keys))
    arguments = env.instances().draw(key), jax.random.split(key, _EPISODES)
    row = time_jitted(f"{name}: {_EPISODES:,} episodes of fixed picks", batch, *arguments)
    row.remark = f"{_EPISODES * (env.budget + env.horizon) / row.seconds:,.0f} steps a second"
    return row
