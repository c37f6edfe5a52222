"""The one network that every role uses, and the normalisations of options."""

import flax.linen as nn
import jax
import jax.numpy as jnp
from jax import Array

from arl.config import MlpConfig
from arl.gelu import gelu
from envs.support.products import layer_product, row_means, scale_rows


class Mlp(nn.Module):
    """Dense, GELU and LayerNorm, over the concatenation of the inputs."""

    config: MlpConfig
    outputs: int
    is_actor: bool = False  # no LayerNorm, and a small last layer

    @nn.compact
    def __call__(self, *inputs: Array) -> Array:
        hidden, product = jnp.concatenate(inputs, axis=-1), None
        for layer in range(self.config.layers):
            hidden = gelu(_dense(self.config.width, 1.0, product)(hidden))
            if not self.is_actor:
                product = _NormedProduct(name=f"LayerNorm_{layer}")
        return _dense(self.outputs, 1e-2 if self.is_actor else 1.0, product)(hidden)


class _NormedProduct(nn.Module):
    """`LayerNorm()(hidden) @ kernel`. It centres and scales the kernel, which is far smaller.

    It serves as the next layer's `dot_general`, and names its weights as `nn.LayerNorm` does.
    """

    @nn.compact
    def __call__(self, hidden: Array, kernel: Array, *_: object, **__: object) -> Array:
        scale = self.param("scale", nn.initializers.ones, hidden.shape[-1:])
        bias = self.param("bias", nn.initializers.zeros, hidden.shape[-1:])
        variance = jnp.maximum(row_means(hidden * hidden) - row_means(hidden) ** 2, 0)
        scaled = scale[:, None] * kernel
        product = layer_product(hidden, scaled - scaled.mean(axis=0))
        return scale_rows(product, jax.lax.rsqrt(variance + 1e-6)) + bias @ kernel


class Values(nn.Module):
    """Independent scalar heads: [..., F] -> [heads, ...]."""

    config: MlpConfig
    heads: int
    scale: float

    @nn.compact
    def __call__(self, *inputs: Array) -> Array:
        heads = jnp.stack([Mlp(self.config, 1)(*inputs)[..., 0] for _ in range(self.heads)])
        # XLA stores a product's result. It might compute the heads twice and round them
        # differently, and the gradient of their minimum would then be NaN.
        return jnp.tensordot(self.scale * jnp.eye(self.heads), heads, 1, precision="highest")


def length_normalise(option: Array) -> Array:
    """Onto the sphere of radius √d."""
    return option / _length(option) * option.shape[-1] ** 0.5


def soft_normalise(option: Array) -> Array:
    """Into the ball of radius √d, linearly near 0 (Section 4.3)."""
    return length_normalise(option) * jnp.tanh(_length(option))


def clip_length(option: Array) -> Array:
    """Into the ball of radius √d, leaving its inside as it is."""
    return option * jnp.minimum(1, option.shape[-1] ** 0.5 / _length(option))


def _length(vector: Array) -> Array:
    """Guarded, in the gradient too: ARLe's φ(g_s − s) starts at exactly 0 where g_s = s."""
    return jnp.sqrt(jnp.sum(vector**2, axis=-1, keepdims=True) + 1e-12)


def _dense(features: int, scale: float, product: _NormedProduct | None) -> nn.Dense:
    init = nn.initializers.variance_scaling(scale, "fan_avg", "uniform")
    return nn.Dense(
        features, kernel_init=init, dot_general=product.__call__ if product else layer_product
    )
