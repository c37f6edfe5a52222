"""`jax.jit` for programs of many small kernels, which a CPU is slow to compile."""

import functools
from collections.abc import Callable
from typing import Any

import jax

# XLA's older code generator and fewer of LLVM's passes about halve the time to compile. They leave
# some kernels unvectorised, so they do not suit wide networks.
_CPU_OPTIONS = {"xla_cpu_use_fusion_emitters": False, "xla_backend_optimization_level": 1}


def quick_jit(function: Callable[..., Any], **options: Any) -> Any:
    wanted = dict(_CPU_OPTIONS) if jax.default_backend() == "cpu" else {}
    if jax.config.read("jax_disable_most_optimizations"):  # This asks for an even lower level.
        wanted.pop("xla_backend_optimization_level", None)
    accepted = {name: value for name, value in wanted.items() if _is_accepted(name, value)}
    return jax.jit(function, compiler_options=accepted, **options)


@functools.cache
def _is_accepted(name: str, value: Any) -> bool:
    """XLA's options come and go. For instance, jax 0.12 no longer has the older generator."""
    try:
        jax.jit(lambda: 0, compiler_options={name: value}).lower().compile()
    except jax.errors.JaxRuntimeError:
        return False
    return True
