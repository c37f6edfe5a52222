"""`jax.jit`, set for programs of many small kernels."""

import functools
from collections.abc import Callable
from typing import Any

import jax

# On a CPU these about halve the time to compile GoalZero, and cost it little at run time.
# They leave tanh unvectorised, so they do not suit networks with GELU.
_CPU_OPTIONS = {"xla_cpu_use_fusion_emitters": False, "xla_backend_optimization_level": 1}


def quick_jit(function: Callable[..., Any], **options: Any) -> Any:
    return jax.jit(function, compiler_options=_compiler_options(), **options)


@functools.cache
def _compiler_options() -> dict[str, Any]:
    """XLA's options come and go, so each is tried first."""
    accepted = {}
    for name, value in _CPU_OPTIONS.items() if jax.default_backend() == "cpu" else ():
        try:
            jax.jit(lambda: 0, compiler_options={name: value}).lower().compile()
        except jax.errors.JaxRuntimeError:
            continue
        accepted[name] = value
    return accepted
