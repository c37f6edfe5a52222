"""What an accelerator would run, tried on a CPU."""

import jax
import numpy as np

from envs.support.batching import batching
from experiments.runner.seeds import SeedAxis

SEEDS = np.arange(2, dtype=np.int32)


def lowered_for_accelerators(jitted, *arguments):
    """The program's text. Exporting fails where there is a host callback."""
    text = jax.export.export(jitted, platforms=("cuda", "tpu"))(*arguments).mlir_module()
    assert "callback" not in text
    return text


def assert_vmap_equals_loop(of_one_seed, data):
    """Runs `of_one_seed(key, data)` for two seeds in both ways, and lowers the vmapped one."""
    results = {}
    for mode in ("loop", "vmap"):
        with batching(mode):
            axis = SeedAxis(len(SEEDS), "auto", 1)
            jitted = jax.jit(axis.map(lambda seed, data: of_one_seed(jax.random.key(seed), data)))
            results[mode] = jitted(SEEDS, data)
            if mode == "vmap":
                lowered_for_accelerators(jitted, SEEDS, data)
    assert any(leaf[0] != leaf[1] for leaf in jax.tree.leaves(results["loop"]))
    for name, looped in results["loop"].items():
        np.testing.assert_allclose(results["vmap"][name], looped, 2e-3, 1e-5, err_msg=name)
