"""`jax.jit` with the options that suit a CPU: one form compiles quickly, and one runs fast."""

import functools
from collections.abc import Callable
from typing import Any

import jax

# XLA's older code generator and fewer of LLVM's passes about halve the time to compile. They leave
# some kernels unvectorised, so they do not suit wide networks.
_CPU_OPTIONS = {"xla_cpu_use_fusion_emitters": False, "xla_backend_optimization_level": 1}
# With these, a result is used while it is still in the cache. ARL's updates take a fifth less time.
_DENSE_OPTIONS = {
    "xla_cpu_prefer_vector_width": 512,
    "xla_cpu_scheduler_type": "CPU_SCHEDULER_TYPE_MEMORY_OPTIMIZED",
}


def quick_jit(function: Callable[..., Any], **options: Any) -> Any:
    """For programs of many small kernels, which a CPU is slow to compile."""
    wanted = dict(_CPU_OPTIONS)
    if jax.config.read("jax_disable_most_optimizations"):  # This asks for an even lower level.
        wanted.pop("xla_backend_optimization_level", None)
    return jax.jit(function, compiler_options=_accepted(wanted), **options)


def dense_jit(function: Callable[..., Any], **options: Any) -> Any:
    """For programs that spend their time in dense layers."""
    return jax.jit(function, compiler_options=_accepted(_DENSE_OPTIONS), **options)


def _accepted(wanted: dict[str, Any]) -> dict[str, Any]:
    if jax.default_backend() != "cpu":
        return {}
    return {name: value for name, value in wanted.items() if _is_accepted(name, value)}


@functools.cache
def _is_accepted(name: str, value: Any) -> bool:
    """XLA's options come and go. For instance, jax 0.12 no longer has the older generator."""
    try:
        jax.jit(lambda: 0, compiler_options={name: value}).lower().compile()
    except jax.errors.JaxRuntimeError:
        return False
    return True
