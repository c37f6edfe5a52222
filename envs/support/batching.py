"""Mapping a function over a batch in the way that suits the device."""

from collections.abc import Callable
from typing import Any

import jax

MODES = ("auto", "vmap", "loop")

# `with batching("vmap"):` sets the mode. A jitted function is traced again when it changes.
batching = jax.make_user_context("auto")


def vmaps() -> bool:
    """Whether batches of seeds, games and episodes are vmapped, or else taken in turn.

    A vmapped loop runs as long as its slowest member, and copies its whole carry at each turn.
    An accelerator has the idle lanes to absorb that. A CPU does better one member at a time,
    which also keeps a graph's activations in its cache.
    """
    return jax.default_backend() != "cpu" if batching.value == "auto" else batching.value == "vmap"


def map_batch(function: Callable[..., Any], *batches: Any) -> Any:
    """`jax.vmap(function)(*batches)`, for a function that is large or has loops."""
    if vmaps():
        return jax.vmap(function)(*batches)
    return jax.lax.map(lambda member: function(*member), batches)


def map_keys(function: Callable[[jax.Array], Any], key: jax.Array, count: int) -> Any:
    """Calls `function` on `count` new keys, and stacks the results."""
    return map_batch(function, jax.random.split(key, count))


def plain_key(key: jax.Array) -> jax.Array:
    """The key as plain integers, which a checkpoint can store."""
    return (
        jax.random.key_data(key) if jax.dtypes.issubdtype(key.dtype, jax.dtypes.prng_key) else key
    )
