"""The environments alone."""

from collections.abc import Iterator
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array

from envs import play
from envs.base import Instance
from envs.problems import PROBLEMS
from envs.support.batching import map_batch
from experiments.benchmarks.timing import Benchmarks, Row, measure

_EPISODES = 1024


def steps() -> Iterator[Row]:
    """Fixed picks, so that no policy is timed. A step is a pick or the end of a day."""
    for name in ("aim", "sop"):
        env = PROBLEMS[name]
        picks = 1 + jnp.arange(env.budget).reshape(env.horizon, -1)

        def episode(instance: Instance, key: Array, env: Any = env, picks: Array = picks) -> Array:
            chance = env.draw_chance(key, instance)
            return play(env, lambda _, __, state: picks[state.day], instance, chance, key).rewards

        batch = jax.jit(lambda instance, keys: map_batch(lambda k: episode(instance, k), keys))
        key = jax.random.key(0)
        arguments = env.instances().draw(key), jax.random.split(key, _EPISODES)
        row = measure(f"{name}: {_EPISODES:,} episodes of fixed picks", batch, *arguments)
        yield row.with_rate(_EPISODES * (env.budget + env.horizon), "steps")


BENCHMARKS: Benchmarks = {"steps": steps}
