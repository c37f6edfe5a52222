"""What an accelerator would run, tried on a CPU."""

import jax
import numpy as np

from envs.support.batching import batching
from experiments.runner.seeds import SeedAxis


def lowered_for_accelerators(jitted, *arguments):
    """The program's text. Exporting fails where there is a host callback."""
    text = jax.export.export(jitted, platforms=("cuda", "tpu"))(*arguments).mlir_module()
    assert "callback" not in text
    return text


def stand_in_state(init, data):
    """Of the shapes that `init` gives, which is only lowered, since it is slow to compile.

    Its weights are random. Heads that start at zero would leave choices to ties.
    """
    jitted, key, random = jax.jit(init), jax.random.key(0), np.random.default_rng(0)
    with batching("vmap"):
        lowered_for_accelerators(jitted, key, data)
        shapes = jitted.eval_shape(key, data)
    state = jax.tree.map(
        lambda leaf: np.full(leaf.shape, leaf.dtype == "float32", leaf.dtype), shapes
    )
    return state, jax.tree.map(lambda w: np.float32(random.normal(0, 0.3, w.shape)), state.weights)


def assert_vmap_equals_loop(run, state, data):
    """Calls `run(state, data)` for two seeds in both ways, and lowers the vmapped program."""
    keys, results = np.uint32([[0, 1], [0, 2]]), {}
    for mode in ("loop", "vmap"):
        with batching(mode):
            axis = SeedAxis(len(keys), "auto", 1)
            jitted = jax.jit(
                axis.map(lambda key, shared: run(shared[0].replace(key=key), shared[1]))
            )
            results[mode] = jitted(keys, (state, data))
            if mode == "vmap":
                lowered_for_accelerators(jitted, keys, (state, data))
    assert any(leaf[0] != leaf[1] for leaf in jax.tree.leaves(results["loop"]))
    for name, looped in results["loop"].items():
        np.testing.assert_allclose(results["vmap"][name], looped, 2e-3, 1e-5, False, err_msg=name)
