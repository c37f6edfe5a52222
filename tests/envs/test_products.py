import re

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
import pytest

from envs.support import products
from envs.support.batching import batching
from envs.support.precision import products as rounding


def drawn(*shapes):
    random = np.random.default_rng(0)
    return [np.float32(random.normal(size=shape)) for shape in shapes]


@pytest.mark.parametrize(("inputs", "outputs"), [(5, 16), (3, 128), (5, 1)])
def test_a_layers_product_is_the_plain_one_in_both_modes_of_differentiation(inputs, outputs):
    rows, kernel = arguments = drawn((7, inputs), (inputs, outputs))

    def figures(product):
        def loss(rows, kernel):
            return jnp.sin(product(rows, kernel)).sum()

        gradients = [jax.grad(loss, which)(*arguments) for which in (0, 1, (0, 1))]
        return jax.tree.leaves([gradients, jax.jvp(product, arguments, [rows[::-1], kernel[::-1]])])

    ours, plain = jax.jit(lambda: (figures(products.layer_product), figures(jnp.matmul)))()
    for one, other in zip(ours, plain, strict=True):
        np.testing.assert_allclose(one, other, atol=1e-4)


def test_a_layers_gradient_keeps_the_layers_precision():
    layer, (rows, kernel) = (
        nn.Dense(16, False, dot_general=products.layer_product),
        drawn((2, 3), (3, 16)),
    )
    step = jax.grad(lambda k, x: (layer.apply({"params": {"kernel": k}}, x) ** 2).sum(), (0, 1))
    with rounding("bfloat16"):
        lines = re.findall("dot_general.*", jax.jit(step).lower(kernel, rows).as_text())
    assert ["lhs_precision_type = bf16" in line for line in lines] == [True] * 3


@pytest.mark.parametrize("mode", ["loop", "vmap"])
def test_means_and_scaling(mode):
    rows = jnp.tile(jnp.array([[1.0, 2, 6], [3, 2, 1]]), 32)
    with batching(mode):
        np.testing.assert_allclose(products.row_means(rows), [[3], [2]], rtol=1e-5)
        np.testing.assert_allclose(products.column_means(rows), [2, 2, 3.5] * 32)
        assert products.scale_rows(rows, rows[:, :1]).tolist() == [[1, 2, 6] * 32, [9, 6, 3] * 32]
