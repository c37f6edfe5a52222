"""The seed axis."""

from collections.abc import Callable
from typing import Any

import jax
import numpy as np


def over_seeds(function: Callable[[Any, Any], Any], seed_axis: str) -> Callable[[Any, Any], Any]:
    """Maps `function(one seed's, shared)` over the leading axis of its first argument.

    On a CPU `auto` takes the seeds in turn, inside the compiled program: a vmapped loop waits
    for its slowest member, and there are no idle lanes to make up for it.
    """
    if seed_axis == "vmap" or (seed_axis == "auto" and jax.default_backend() != "cpu"):
        return jax.vmap(function, in_axes=(0, None))
    return lambda stacked, shared: jax.lax.map(lambda one: function(one, shared), stacked)


def unstack(tree: Any) -> list[Any]:
    """One tree of host arrays for each seed."""
    tree = jax.tree.map(np.array, tree)
    count = len(jax.tree.leaves(tree)[0])
    return [jax.tree.map(lambda leaf, i=index: leaf[i], tree) for index in range(count)]
