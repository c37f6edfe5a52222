"""Scalars as categorical distributions, for the reward head."""

import jax
import jax.numpy as jnp
from jax import Array

# The bins are even in asinh(x) on ±this, so they are finest around 0 and reach about ±3.6.
_HALF_RANGE = 2.0


def to_two_hot(scalar: Array, bins: int) -> Array:
    """[] -> [bins] Splits the mass between the two nearest bins, and clips at the ends."""
    position = (jnp.clip(jnp.arcsinh(scalar) / _HALF_RANGE, -1, 1) + 1) / 2 * (bins - 1)
    return jnp.maximum(1 - jnp.abs(jnp.arange(bins) - position), 0)


def from_logits(logits: Array) -> Array:
    """[..., bins] -> [...] The inverse of `to_two_hot`. A single bin is the scalar itself."""
    if logits.shape[-1] == 1:
        return logits[..., 0]
    centres = jnp.linspace(-_HALF_RANGE, _HALF_RANGE, logits.shape[-1])
    return jnp.sinh(jax.nn.softmax(logits) @ centres)
