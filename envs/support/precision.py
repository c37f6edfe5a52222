"""The precision of matrix products. docs/accelerators.md states what users may rely on."""

import contextlib
from collections.abc import Callable, Iterator
from typing import Any

import flax.linen as nn
import jax

PRODUCTS = {"default": "default", "float32": "highest", "bfloat16": "BF16_BF16_F32"}

# `with chosen_products("float32"):` sets how dense layers multiply.
chosen_products = jax.make_user_context("default")


@contextlib.contextmanager
def matmul_precision() -> Iterator[None]:
    """Dense layers multiply as `chosen_products` says, and all other products are in float32.

    By default an accelerator would round those too, and they hold rewards, counts and coordinates.
    Every public function that computes is decorated with `@matmul_precision()`, and it may nest.
    """

    def intercept(call: Callable[..., Any], args: tuple, kwargs: dict, context: Any) -> Any:
        if not isinstance(context.module, nn.Dense):
            return call(*args, **kwargs)
        with jax.default_matmul_precision(PRODUCTS[chosen_products.value]):
            return call(*args, **kwargs)

    with jax.default_matmul_precision("highest"), nn.intercept_methods(intercept):
        yield
