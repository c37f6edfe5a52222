"""`jax.jit` for programs that a CPU would take longer to compile than to run."""

import functools
from collections.abc import Callable
from typing import Any

import jax

# XLA's older code generator halves the time to compile a program of many small kernels. It does
# not vectorise a kernel that works in place, so it does not suit wide networks.
_OLDER_EMITTERS = {"xla_cpu_use_fusion_emitters": False}


def quick_jit(function: Callable[..., Any], **options: Any) -> Any:
    return jax.jit(function, compiler_options=_compiler_options(), **options)


@functools.cache
def _compiler_options() -> dict[str, Any]:
    if jax.default_backend() != "cpu":
        return {}
    try:
        jax.jit(lambda: 0, compiler_options=_OLDER_EMITTERS).lower().compile()
    except jax.errors.JaxRuntimeError:  # jax 0.12 no longer has the option.
        return {}
    return _OLDER_EMITTERS
