"""What must be known or set before JAX's backend starts."""

import importlib.util
import os

import jax

# LLVM would unroll a loop over 16 features, and then neither compile nor run it quickly. Its other
# copies of a loop's body gain nothing here. XLA makes one kernel of a loop that touches fewer bytes
# than the threshold. `jax.jit` can set none of this.
CPU_COMPILER_FLAG = (
    "--xla_backend_extra_options="
    "-unroll-full-max-count=4,-unroll-runtime=0,-unroll-allow-partial=0,"
    "-enable-epilogue-vectorization=0,xla_cpu_small_while_loop_byte_threshold=100000"
)
# Later versions gain nothing from it, and LLVM exits on an option that it no longer knows.
FLAG_SUITS_JAX = jax.__version_info__ < (0, 12)


def may_have_accelerator() -> bool:
    """Answers without starting the backend, which fixes its number of threads."""
    return any(importlib.util.find_spec(plugin) for plugin in ("jax_plugins", "libtpu"))


def tune_cpu_compiler() -> None:
    """For GoalZero; ARL is faster without. The user's own extra options come first."""
    flags = os.environ.get("XLA_FLAGS", "")
    suits = FLAG_SUITS_JAX and not may_have_accelerator()  # whose compiler would obey it too
    if suits and "--xla_backend_extra_options" not in flags:
        os.environ["XLA_FLAGS"] = f"{flags} {CPU_COMPILER_FLAG}"
