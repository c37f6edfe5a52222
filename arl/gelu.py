"""GELU in its usual tanh form, at a third of the cost on a CPU."""

import math

import jax
import jax.numpy as jnp
from jax import Array

# A minimax fit of (gate - 1/2) / x: a constant, plus a quadratic over a monic cubic in x², with
# the highest power first. It is closest in the tails, whose errors LayerNorm can magnify.
_CONSTANT = 0.0273666151
_QUADRATIC = (2.80892578, 19.8577948, 373.263224)
_CUBIC = (21.8509046, 234.304081, 1004.48572)
_LARGEST_SQUARE = 25.0  # by then the gate is 0 or 1


@jax.custom_jvp
def gelu(x: Array) -> Array:
    """Within 5e-6 × |x| of `jax.nn.gelu`."""
    return x * _gate(x)


def _gelu_change(change: Array, value: Array, x: Array) -> Array:
    """The formula's own derivative. Dividing to get the gate back is cheaper than storing it."""
    gate, root = jnp.where(x == 0, 0.5, value / jnp.where(x == 0, 1, x)), math.sqrt(8 / math.pi)
    return change * (gate + value * (1 - gate) * (root + root * 3 * 0.044715 * _square(x)))


gelu.defjvps(_gelu_change)


def _gate(x: Array) -> Array:
    """(1 + tanh(√(2/π) (x + 0.044715 x³))) / 2"""
    (a, b, c), (d, e, f), s = _QUADRATIC, _CUBIC, _square(x)
    fit = _CONSTANT + ((a * s + b) * s + c) / (((s + d) * s + e) * s + f)
    return jnp.clip(0.5 + x * fit, 0, 1)


def _square(x: Array) -> Array:
    return jnp.minimum(x * x, _LARGEST_SQUARE)
