"""The precision of matrix products."""

import contextlib
from collections.abc import Callable, Iterator
from typing import Any

import flax.linen as nn
import jax

PRODUCTS = {"default": None, "float32": "highest", "bfloat16": "BF16_BF16_F32"}

chosen_products = jax.make_user_context("default")


@contextlib.contextmanager
def products(kind: str) -> Iterator[None]:
    """Dense layers multiply as `kind` says. Their weights, sums and results stay in float32.

    All other products are exact. By default an accelerator would round those too, and they hold
    rewards, counts and coordinates.
    """
    # It is always named, or the backward pass would take the setting of the other products.
    in_layers = PRODUCTS[kind] or jax.config.values["jax_default_matmul_precision"] or "default"

    def intercept(call: Callable[..., Any], args: tuple, kwargs: dict, context: Any) -> Any:
        if not isinstance(context.module, nn.Dense):
            return call(*args, **kwargs)
        with jax.default_matmul_precision(in_layers):
            return call(*args, **kwargs)

    with (
        chosen_products(kind),
        jax.default_matmul_precision("highest"),
        nn.intercept_methods(intercept),
    ):
        yield
