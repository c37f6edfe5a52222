"""The flags that say how a device computes."""

import jax
from absl import flags

from envs.support.batching import MODES
from envs.support.precision import PRODUCTS
from envs.support.progress import note
from experiments.runner.execution import Execution


def define_execution_flags(own: flags.FlagValues) -> None:
    flags.DEFINE_enum("batching", "auto", MODES, "vmap, loop, or auto to loop on a CPU", own)
    flags.DEFINE_enum("products", "default", PRODUCTS, "in networks: float32 or bfloat16", own)
    flags.DEFINE_bool("deterministic", False, "make a GPU repeat itself, at a cost in time", own)


def read_execution(own: flags.FlagValues) -> Execution:
    """The defaults, for a command without these flags."""
    if "batching" not in own:
        return Execution()
    return Execution(own.batching, own.products, own.deterministic)


def warn_if_idle(own: flags.FlagValues) -> None:
    if own.products == "bfloat16" and jax.default_backend() == "cpu":
        note("warning: --products=bfloat16 is for accelerators; a CPU may keep to float32")
