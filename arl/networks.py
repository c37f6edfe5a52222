"""The networks that every agent is made of, and the normalisations of options."""

import flax.linen as nn
import jax.numpy as jnp
from jax import Array

from arl.config import MlpConfig


class Mlp(nn.Module):
    """Layers of Dense, GELU and LayerNorm, applied to the concatenation of the inputs."""

    config: MlpConfig
    outputs: int
    is_actor: bool = False  # An actor has no LayerNorm, and its last layer starts small.

    @nn.compact
    def __call__(self, *inputs: Array) -> Array:
        hidden = jnp.concatenate(inputs, axis=-1)
        for _ in range(self.config.layers):
            hidden = nn.gelu(_dense(self.config.width)(hidden))
            if not self.is_actor:
                hidden = nn.LayerNorm()(hidden)
        return _dense(self.outputs, init_scale=1e-2 if self.is_actor else 1.0)(hidden)


class Values(nn.Module):
    """An ensemble of independent scalar heads: [..., F] -> [heads, ...]."""

    config: MlpConfig
    heads: int
    scale: float

    @nn.compact
    def __call__(self, *inputs: Array) -> Array:
        heads = [Mlp(self.config, 1)(*inputs)[..., 0] for _ in range(self.heads)]
        return self.scale * jnp.stack(heads)


def lowest_head(heads: Array) -> Array:
    """The minimum over [heads, ...], for where a gradient flows through it.

    The gradient of `min` is NaN if XLA computes the heads twice and rounds them differently.
    """
    return jnp.take_along_axis(heads, heads.argmin(axis=0, keepdims=True), axis=0)[0]


def length_normalise(option: Array) -> Array:
    """Projects an option onto the sphere of radius √d."""
    return option / _length(option) * option.shape[-1] ** 0.5


def soft_normalise(option: Array) -> Array:
    """Squashes an option into the ball of radius √d, linearly near 0 (Section 4.3)."""
    return length_normalise(option) * jnp.tanh(_length(option))


def clip_length(option: Array) -> Array:
    """Shortens an option that lies outside the ball of radius √d."""
    return option * jnp.minimum(1, option.shape[-1] ** 0.5 / _length(option))


def _length(vector: Array) -> Array:
    """The norm, with a finite gradient at 0, where ARLe's φ(g_s − s) starts if g_s = s."""
    return jnp.sqrt(jnp.sum(vector**2, axis=-1, keepdims=True) + 1e-12)


def _dense(features: int, init_scale: float = 1.0) -> nn.Dense:
    init = nn.initializers.variance_scaling(init_scale, "fan_avg", "uniform")
    return nn.Dense(features, kernel_init=init)
