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


def gelu(x: Array) -> Array:
    """Within 3e-6 × |x| of `jax.nn.gelu`."""
    return x * _gate(x)


@jax.custom_jvp
def _gate(x: Array) -> Array:
    """(1 + tanh(√(2/π) (x + 0.044715 x³))) / 2"""
    x = jnp.clip(x, -_LIMIT, _LIMIT)
    (a, b, c), (d, e, f), s = _QUADRATIC, _CUBIC, x * x
    return 0.5 + x * (_CONSTANT + ((a * s + b) * s + c) / (((s + d) * s + e) * s + f))


def _gate_change(change: Array, gate: Array, x: Array) -> Array:
    """The formula's own derivative, which is cheaper than the fit's."""
    inner = math.sqrt(8 / math.pi) * (1 + 3 * 0.044715 * x * x)
    return change * jnp.where(x * x < _LIMIT**2, gate * (1 - gate) * inner, 0)


_gate.defjvps(_gate_change)
