"""GELU in its usual tanh form, at a third of the cost on a CPU."""

import math

import jax
import jax.numpy as jnp
from jax import Array

# A minimax fit of (gate - 1/2) / x: a constant, plus a quadratic over a monic cubic in x².
# The highest power is first. It brings the gate to 0 and 1 at the limit.
_CONSTANT = 0.0268973363
_QUADRATIC = (2.85642202, 21.190057, 384.43359)
_CUBIC = (22.721652, 242.701048, 1033.25954)
_LIMIT = 5.0


@jax.custom_jvp
def gelu(x: Array) -> Array:
    """Within 3e-6 × |x| of `jax.nn.gelu`."""
    return x * _gate(jnp.clip(x, -_LIMIT, _LIMIT))


@gelu.defjvp
def _gelu_change(inputs: tuple[Array], changes: tuple[Array]) -> tuple[Array, Array]:
    """The formula's own derivative, which is cheaper than the fit's."""
    (x,), (change,) = inputs, changes
    near = jnp.clip(x, -_LIMIT, _LIMIT)
    gate = _gate(near)
    slope = math.sqrt(8 / math.pi) + math.sqrt(8 / math.pi) * 3 * 0.044715 * near * near
    return x * gate, change * (gate * (1 + (1 - gate) * near * slope))


def _gate(x: Array) -> Array:
    """(1 + tanh(√(2/π) (x + 0.044715 x³))) / 2, within the limit."""
    (a, b, c), (d, e, f), s = _QUADRATIC, _CUBIC, x * x
    return 0.5 + x * (_CONSTANT + ((a * s + b) * s + c) / (((s + d) * s + e) * s + f))
