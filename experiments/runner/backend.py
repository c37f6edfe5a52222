"""What must be known or set before JAX's backend starts."""

import importlib.util
import os

# LLVM would unroll a loop over 16 features, and then neither compile nor run it quickly. Its other
# copies of a loop's body gain nothing here. XLA makes one kernel of a loop that touches fewer bytes
# than the threshold. `jax.jit` can set none of this.
CPU_COMPILER_FLAG = (
    "--xla_backend_extra_options="
    "-unroll-full-max-count=4,-unroll-runtime=0,-unroll-allow-partial=0,"
    "-force-vector-interleave=1,-enable-epilogue-vectorization=0,"
    "xla_cpu_small_while_loop_byte_threshold=100000"
)


def may_have_accelerator() -> bool:
    """Answers without starting the backend, which fixes its number of threads."""
    return any(importlib.util.find_spec(plugin) for plugin in ("jax_plugins", "libtpu"))


def tune_cpu_compiler() -> None:
    """For GoalZero; ARL is faster without. The user's own extra options come first."""
    flags = os.environ.get("XLA_FLAGS", "")
    # A GPU's compiler would obey the flag too.
    if "--xla_backend_extra_options" not in flags and not may_have_accelerator():
        os.environ["XLA_FLAGS"] = f"{flags} {CPU_COMPILER_FLAG}"
