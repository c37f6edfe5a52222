"""The environments alone."""

import importlib.util
from collections.abc import Iterator
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from envs import AimConfig, Graph, play
from envs.base import Instance
from envs.problems import PROBLEMS
from envs.support.batching import map_batch
from experiments.benchmarks.timing import Benchmarks, Row, measure, time_calls

_EPISODES = 1024
_SEEDS = 50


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


def cascades() -> Iterator[Row]:
    env = AimConfig()
    graph = env.instances().draw(jax.random.key(0))
    seeded = env.pick_all(graph, env.reset(graph), jnp.arange(_SEEDS))

    def spread(graph: Graph, start: Any, keys: Array) -> Array:
        def one(key: Array) -> Array:
            coins = env.draw_chance(key, graph)
            days = jax.lax.scan(
                lambda s, _: env.end_day(graph, s, coins), start, length=env.horizon
            )
            return days[1].sum()

        return map_batch(one, keys).mean()

    jitted, arguments = (
        jax.jit(spread),
        (graph, seeded, jax.random.split(jax.random.key(1), _EPISODES)),
    )
    name = f"{_EPISODES:,} cascades from {_SEEDS} seeds"
    row = measure(name, jitted, *arguments).with_rate(_EPISODES, "cascades")
    yield row.noting(f"mean reach {jitted(*arguments):.1f}")
    if importlib.util.find_spec("cynetdiff"):
        yield _cynetdiff(graph, env.horizon)


def _cynetdiff(graph: Graph, days: int) -> Row:
    from cynetdiff.models import IndependentCascadeModel
    from scipy.sparse import csr_array

    tails, heads, chances = map(np.asarray, (graph.tails, graph.heads, graph.probabilities))
    real, size = tails < graph.num_nodes, (graph.num_nodes,) * 2
    arcs = csr_array((chances[real], (tails[real], heads[real])), size)
    model = IndependentCascadeModel(
        arcs.indptr[:-1].astype(np.uint32),
        arcs.indices.astype(np.uint32),
        activation_probs=arcs.data,
        rng=0,
    )
    model.set_seeds(range(_SEEDS))

    def spread() -> float:
        total = 0
        for _ in range(_EPISODES):
            model.reset_model()
            for _ in range(days):
                model.advance_model()
            total += model.get_num_activated_nodes()
        return total / _EPISODES

    cpu, wall = time_calls(spread)
    remark = f"{_EPISODES / cpu:,.0f} cascades a second; mean reach {spread():.1f}"
    return Row("the same in cynetdiff", None, cpu, wall, remark=remark)


BENCHMARKS: Benchmarks = {"steps": steps, "cascades": cascades}
