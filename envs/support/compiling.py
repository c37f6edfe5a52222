"""`jax.jit`, set for what a CPU does best with each kind of program."""

import functools
import os
from collections.abc import Callable
from typing import Any, Literal

import jax

Kind = Literal["small kernels", "brief", "arithmetic", "small layers"]

# In these versions, a CPU multiplies a matrix by a vector three times as fast as it sums its rows.
FAST_VECTOR_PRODUCTS = jax.__version_info__ < (0, 12)

# These about halve the time to compile GoalZero. They leave a kernel unvectorised if it works in
# place, so they do not suit wide networks.
_OLDER_EMITTERS = {"xla_cpu_use_fusion_emitters": False}
# For wide networks. Each result is used while it is still in the cache, and is seldom copied.
_IN_CACHE = {
    "xla_cpu_prefer_vector_width": 512,
    "xla_cpu_scheduler_type": "CPU_SCHEDULER_TYPE_MEMORY_OPTIMIZED",
    "xla_cpu_copy_insertion_use_region_analysis": True,
}
# XLA's library takes longer to start a small sum than to add.
_NO_LIBRARY_SUMS = {"xla_cpu_experimental_ynn_fusion_type": "LIBRARY_FUSION_TYPE_INDIVIDUAL_DOT"}

_CPU_OPTIONS: dict[Kind, dict[str, Any]] = {
    "small kernels": _OLDER_EMITTERS | {"xla_backend_optimization_level": 1},
    # A third of that time to compile, and eight times as long to run.
    "brief": _OLDER_EMITTERS | {"xla_backend_optimization_level": 0},
    "arithmetic": _IN_CACHE,
    "small layers": _IN_CACHE | (_NO_LIBRARY_SUMS if FAST_VECTOR_PRODUCTS else {}),
}


def quick_jit(function: Callable[..., Any], kind: Kind = "small kernels", **options: Any) -> Any:
    crude = jax.config.read("jax_disable_most_optimizations")
    return jax.jit(function, compiler_options=_accepted("brief" if crude else kind), **options)


@functools.cache
def _accepted(kind: Kind) -> dict[str, Any]:
    """XLA's options come and go, so each is tried first."""
    # XLA would split a program into 32 parts to compile side by side, and each part costs time.
    wanted = _CPU_OPTIONS[kind] | {"xla_cpu_parallel_codegen_split_count": count_cores()}
    accepted = {}
    for name, value in wanted.items() if jax.default_backend() == "cpu" else ():
        try:
            jax.jit(lambda: 0, compiler_options={name: value}).lower().compile()
        except jax.errors.JaxRuntimeError:
            continue
        accepted[name] = value
    return accepted


def count_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
