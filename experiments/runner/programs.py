"""Compiles a job's functions for all of this process's seeds."""

from collections.abc import Callable

import jax

from envs.support.compiling import dense_jit, quick_jit
from experiments.runner.job import Job, PyTree
from experiments.runner.seeds import SeedAxis

Advance = Callable[[PyTree, PyTree], tuple[PyTree, dict[str, jax.Array]]]


def jit_start(job: Job, axis: SeedAxis) -> PyTree:
    """The jitted function from (seeds, data) to each seed's first state."""
    return quick_jit(axis.map(lambda seed, data: job.init(jax.random.key(seed), data)))


def compile_phases(job: Job, axis: SeedAxis, states: PyTree, data: PyTree) -> list[Advance]:
    """The phases of an epoch. Each reuses the buffers of the states that it is given."""
    jit = quick_jit if job.many_small_kernels else dense_jit
    options = {"donate_argnums": 0, "out_shardings": axis.devices.sharding}
    return [jit(axis.map(phase), **options).lower(states, data).compile() for phase in job.phases]
