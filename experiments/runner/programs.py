"""A job's functions, compiled for all of this process's seeds."""

from collections.abc import Callable

import jax

from envs.support.compiling import Kind, quick_jit
from experiments.runner.job import Job, PyTree
from experiments.runner.machine import release_free_memory
from experiments.runner.seeds import SeedAxis

Advance = Callable[[PyTree, PyTree], tuple[PyTree, dict[str, jax.Array]]]


def jit_start(job: Job, axis: SeedAxis) -> PyTree:
    """(seeds, data) -> states"""
    start = axis.map(lambda seed, data: job.init(jax.random.key(seed), data))
    return quick_jit(start, "brief" if job.many_small_kernels else "small kernels")


def compile_phase(
    job: Job, axis: SeedAxis, phase: Advance, states: PyTree, data: PyTree
) -> Advance:
    """The result writes over the states that it is given."""
    kind: Kind = "small kernels" if job.many_small_kernels else "arithmetic"
    release_free_memory()
    jitted = quick_jit(axis.map(phase), kind, donate_argnums=0, out_shardings=axis.devices.sharding)
    return jitted.lower(states, data).compile()


def compile_epoch(job: Job, axis: SeedAxis, states: PyTree, data: PyTree) -> Advance:
    phases = [compile_phase(job, axis, phase, states, data) for phase in job.phases]
    release_free_memory()

    def advance(states: PyTree, data: PyTree) -> tuple[PyTree, dict[str, jax.Array]]:
        metrics: dict[str, jax.Array] = {}
        for phase in phases:
            states, more = phase(states, data)
            metrics |= more
        return states, metrics

    return advance
