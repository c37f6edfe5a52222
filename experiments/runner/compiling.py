"""Spending less time in the compiler."""

import functools
import gc
import os
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import jax

# On a CPU these about halve the time to compile GoalZero, and cost it little at run time.
# They leave tanh unvectorised, so they do not suit networks with GELU.
_CPU_OPTIONS = {"xla_cpu_use_fusion_emitters": False, "xla_backend_optimization_level": 1}
_CACHE_BYTES = 2**30
_OBJECTS_BETWEEN_COLLECTIONS = 100_000


def start_quickly() -> None:
    """Keeps compiled programs between commands. JAX's own environment variables come first."""
    # Tracing makes millions of objects, which the collector would keep walking through.
    gc.freeze()
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    # The cache only saves time, so a cut entry or a full disk is no news to the user.
    warnings.filterwarnings("ignore", "Error (reading|writing) persistent compilation cache")
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")  # noqa: PTH111
    defaults = {
        "jax_compilation_cache_dir": str(Path(home, "goalzero-arl", "jax")),
        "jax_compilation_cache_max_size": _CACHE_BYTES,
        "jax_persistent_cache_min_compile_time_secs": 0.1,
        "jax_traceback_in_locations_limit": 0,
    }
    for name, value in defaults.items():
        if name.upper() not in os.environ:
            jax.config.update(name, value)


def quick_jit(function: Callable[..., Any], **options: Any) -> Any:
    """`jax.jit`, set for programs of many small kernels."""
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
