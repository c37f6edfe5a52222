"""A flag for XLA's CPU compiler, which must be set before JAX's backend starts."""

import importlib.util
import os

import jax

# LLVM would unroll a loop over 16 features, and then neither compile nor run it quickly. The last
# option makes one kernel of each loop that touches few bytes. `jax.jit` can set none of these.
CPU_COMPILER_FLAG = (
    "--xla_backend_extra_options="
    "-unroll-full-max-count=4,-unroll-runtime=0,-unroll-allow-partial=0,"
    "-enable-epilogue-vectorization=0,xla_cpu_small_while_loop_byte_threshold=100000"
)


def may_have_accelerator() -> bool:
    """Answers without starting the backend, which would fix its flags and its threads."""
    return any(importlib.util.find_spec(plugin) for plugin in ("jax_plugins", "libtpu"))


def tune_cpu_compiler() -> None:
    """Sets the flag for GoalZero's commands, unless the user has set it. ARL is faster without."""
    # Later versions gain nothing from it, and an accelerator's compiler would obey it too.
    if jax.__version_info__ >= (0, 12) or may_have_accelerator():
        return
    flags = os.environ.get("XLA_FLAGS", "")
    if "--xla_backend_extra_options" not in flags:
        os.environ["XLA_FLAGS"] = f"{flags} {CPU_COMPILER_FLAG}"
