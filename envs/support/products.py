"""Products and means, in the forms that a CPU computes fastest. Under `vmaps` they are plain."""

import functools
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array
from jax.custom_derivatives import SymbolicZero

from envs.support.batching import vmaps

_FEW_INPUTS, _MANY_OUTPUTS = 3, 128
_WIDE_LAYER, _WIDE_SUM = 10, 64  # narrower ones would gain less than they cost to compile

_exact = functools.partial(jnp.matmul, precision="highest")


def layer_product(rows: Array, kernel: Array, *_: object, **__: object) -> Array:
    """`rows @ kernel`. It can serve as a dense layer's `dot_general`."""
    if rows.ndim != 2 or kernel.size == 0 or kernel.shape[1] < _WIDE_LAYER or vmaps():
        return rows @ kernel
    # The gradient is traced later, when the layer's precision is no longer in force.
    return _product(jax.config.values["jax_default_matmul_precision"], rows, kernel)


def row_means(rows: Array) -> Array:
    """[..., F] -> [..., 1]"""
    if not _sums_by_product(rows):
        return rows.mean(axis=-1, keepdims=True)
    return _exact(rows, jnp.full((rows.shape[-1], 1), 1 / rows.shape[-1], rows.dtype))


def column_means(rows: Array) -> Array:
    """[N, F] -> [F]"""
    if not _sums_by_product(rows):
        return rows.mean(axis=0)
    return _exact(jnp.full(len(rows), 1 / len(rows), rows.dtype), rows)


def scale_rows(rows: Array, gains: Array) -> Array:
    """[..., F] times [..., 1]. Spread by a product, the gains get their gradient from one too."""
    if not _sums_by_product(rows):
        return rows * gains
    return rows * _exact(gains, jnp.ones((1, rows.shape[-1]), gains.dtype))


def _sums_by_product(rows: Array) -> bool:
    return jax.__version_info__ < (0, 12) and rows.shape[-1] >= _WIDE_SUM and not vmaps()


@functools.partial(jax.custom_jvp, nondiff_argnums=(0,))
def _product(precision: Any, rows: Array, kernel: Array) -> Array:
    inputs, outputs = kernel.shape
    if inputs <= _FEW_INPUTS and outputs >= _MANY_OUTPUTS:
        # Written out, it joins the next kernel, and its result is never stored.
        terms = [rows[:, index, None] * kernel[index] for index in range(inputs)]
        return sum(terms[1:], terms[0])
    return jnp.matmul(rows, kernel, precision=precision)


@functools.partial(_product.defjvp, symbolic_zeros=True)
def _product_change(precision: Any, inputs: tuple, changes: tuple) -> tuple[Array, Array]:
    (rows, kernel), (rows_change, kernel_change) = inputs, changes
    parts = []
    if not isinstance(rows_change, SymbolicZero):
        parts.append(jnp.matmul(rows_change, kernel, precision=precision))
    if not isinstance(kernel_change, SymbolicZero):
        parts.append(_through_columns(precision, rows, kernel_change))
    return _product(precision, rows, kernel), sum(parts[1:], parts[0])


@functools.partial(jax.checkpoint, prevent_cse=False, static_argnums=0)
def _through_columns(precision: Any, rows: Array, kernel: Array) -> Array:
    """`rows @ kernel`, whose gradient multiplies by a transposed copy of the rows.

    XLA's fast kernels take no transposed left side. The copy is made in the backward pass.
    """
    columns = jax.lax.optimization_barrier(rows.T)
    return jax.lax.dot_general(columns, kernel, (((0,), (0,)), ((), ())), precision)
