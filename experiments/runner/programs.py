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


def compile_phases(job: Job, axis: SeedAxis, states: PyTree, data: PyTree) -> list[Advance]:
    """Each writes over the states that it is given."""
    kind: Kind = "small kernels" if job.many_small_kernels else job.kind_of_phases
    options = {"donate_argnums": 0, "out_shardings": axis.devices.sharding}
    programs = [quick_jit(axis.map(p), kind, **options).lower(states, data) for p in job.phases]
    # The peak of memory is the compiler's, so the largest goes first, while no other is held.
    sizes = [len(program.as_text()) for program in programs]
    for index in sorted(range(len(programs)), key=sizes.__getitem__, reverse=True):
        release_free_memory()
        programs[index] = programs[index].compile()
    release_free_memory()
    return programs


def compile_epoch(job: Job, axis: SeedAxis, states: PyTree, data: PyTree) -> Advance:
    phases = compile_phases(job, axis, states, data)

    def advance(states: PyTree, data: PyTree) -> tuple[PyTree, dict[str, jax.Array]]:
        metrics: dict[str, jax.Array] = {}
        for phase in phases:
            states, more = phase(states, data)
            metrics |= more
        return states, metrics

    return advance
