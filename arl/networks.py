"""The networks that every agent is made of, and the normalisations of options."""

from collections.abc import Callable

import flax.linen as nn
import jax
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
        hidden, norm = jnp.concatenate(inputs, axis=-1), None
        for layer in range(self.config.layers):
            hidden = nn.gelu(_dense(self.config.width, norm)(hidden))
            if not self.is_actor:
                norm = _FoldedLayerNorm(name=f"LayerNorm_{layer}").__call__
        return _dense(self.outputs, norm, init_scale=1e-2 if self.is_actor else 1.0)(hidden)


class _FoldedLayerNorm(nn.Module):
    """Computes `nn.LayerNorm()(hidden) @ kernel`, as the `dot_general` of the next dense layer.

    It centres and scales the kernel in place of the whole batch, which is faster on a CPU.
    """

    @nn.compact
    def __call__(self, hidden: Array, kernel: Array, *_: object, **__: object) -> Array:
        scale = self.param("scale", nn.initializers.ones, hidden.shape[-1:])
        bias = self.param("bias", nn.initializers.zeros, hidden.shape[-1:])
        mean, mean_square = (x.mean(axis=-1, keepdims=True) for x in (hidden, hidden * hidden))
        gain = jax.lax.rsqrt(jnp.maximum(mean_square - mean**2, 0) + 1e-6)
        scaled = scale[:, None] * kernel
        return hidden @ (scaled - scaled.mean(axis=0)) * gain + bias @ kernel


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


def _dense(features: int, dot_general: Callable | None, init_scale: float = 1.0) -> nn.Dense:
    init = nn.initializers.variance_scaling(init_scale, "fan_avg", "uniform")
    return nn.Dense(features, kernel_init=init, dot_general=dot_general)
