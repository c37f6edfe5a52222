"""ARL and its baselines, on random data: an update's cost does not depend on the values."""

import functools
import math
from collections.abc import Callable, Iterator
from typing import Any

import jax
import numpy as np
from jax.extend import core

from arl import Dataset, OfflineAgent
from envs.ogbench.success import reached
from envs.support.compiling import dense_jit, quick_jit
from envs.support.validation import validate
from experiments.arl_runs.config import RunConfig
from experiments.benchmarks.timing import Row, product_rate, time_jitted
from experiments.cli.config_files import load_config
from experiments.runner.seeds import SeedAxis

_ROWS, _EPISODE_ROWS = 100_000, 1000


def updates(preset: str, task: str, agent: str, count: int, seeds: int = 1) -> Iterator[Row]:
    overrides = {"task": task, "agent": agent}
    config = validate(RunConfig, load_config(f"arl:{preset}", overrides, ["arl"]))
    known = config.ogbench_task
    assert known is not None
    random = np.random.default_rng(0)
    dataset = Dataset.on_device(
        observations=random.random((_ROWS, known.observation_size), np.float32),
        actions=random.random((_ROWS, known.action_size), np.float32),
        terminals=np.arange(1, _ROWS + 1) % _EPISODE_ROWS == 0,
    )
    learner = OfflineAgent(config, functools.partial(reached, known.family))
    axis, step = SeedAxis(seeds, "auto", 1), functools.partial(learner.step, updates=count)
    states = quick_jit(axis.map(learner.init))(jax.random.split(jax.random.key(0), seeds), dataset)
    name = f"{agent}, {preset}: {count} update" + ("s" if count > 1 else "")
    name += f" of {seeds} seeds" if seeds > 1 else ""
    row = time_jitted(name, dense_jit(axis.map(step)), states, dataset)
    share = count_products(axis.map(step), states, dataset) / row.seconds / product_rate()
    row.remark = f"{count * seeds / row.seconds:,.1f} a second; {share:.0%} of the product rate"
    if memory := jax.local_devices()[0].memory_stats():
        row.remark += f"; {memory['peak_bytes_in_use'] / 2**20:,.0f} MiB on the device"
    yield row


def count_products(function: Callable[..., Any], *arguments: Any) -> float:
    """Counts the operations in a function's matrix products. A `while` loop counts as one turn."""

    def count(jaxpr: core.Jaxpr) -> float:
        total = 0.0
        for equation in jaxpr.eqns:
            if equation.primitive.name == "dot_general":
                (summed, _), _ = equation.params["dimension_numbers"]
                left, result = equation.invars[0].aval, equation.outvars[0].aval
                total += 2 * result.size * math.prod(left.shape[axis] for axis in summed)  # type: ignore[attr-defined]
            turns = equation.params["length"] if equation.primitive.name == "scan" else 1
            total += turns * sum(map(count, core.jaxprs_in_params(equation.params)))
        return total

    return count(jax.make_jaxpr(function)(*arguments).jaxpr)
