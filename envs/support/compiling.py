"""`jax.jit`, set for programs of many small kernels."""

import functools
from collections.abc import Callable
from typing import Any

import jax

# On a CPU these about halve the time to compile GoalZero, and cost it little at run time.
# They leave tanh unvectorised, so they do not suit networks with GELU.
_CPU_OPTIONS = {"xla_cpu_use_fusion_emitters": False, "xla_backend_optimization_level": 1}


def quick_jit(function: Callable[..., Any], **options: Any) -> Any:
    crude = jax.config.read("jax_disable_most_optimizations")
    return jax.jit(function, compiler_options=_compiler_options(crude), **options)


@functools.cache
def _compiler_options(crude: bool) -> dict[str, Any]:
    """XLA's options come and go, so each is tried first."""
    accepted, wanted = {}, dict(_CPU_OPTIONS)
    if crude:
        del wanted["xla_backend_optimization_level"]
    for name, value in wanted.items() if jax.default_backend() == "cpu" else ():
        try:
            jax.jit(lambda: 0, compiler_options={name: value}).lower().compile()
        except jax.errors.JaxRuntimeError:
            continue
        accepted[name] = value
    return accepted
