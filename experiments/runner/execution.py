"""How a device computes. None of it is part of a run's config, so a run can resume under others."""

import contextlib
import dataclasses
import os
from collections.abc import Iterator

from envs.support.batching import batching
from envs.support.precision import chosen_products, matmul_precision

_DETERMINISTIC = "--xla_gpu_deterministic_ops=true"


@dataclasses.dataclass(frozen=True)
class Execution:
    batching: str = "auto"
    products: str = "default"
    deterministic: bool = False

    @classmethod
    def current(cls) -> "Execution":
        deterministic = _DETERMINISTIC in os.environ.get("XLA_FLAGS", "")
        return cls(batching.value, chosen_products.value, deterministic)

    @contextlib.contextmanager
    def applied(self) -> Iterator[None]:
        """`deterministic` counts only before JAX is first used, and then for the whole process."""
        if self.deterministic:
            os.environ["XLA_FLAGS"] = f"{os.environ.get('XLA_FLAGS', '')} {_DETERMINISTIC}"
        with batching(self.batching), chosen_products(self.products), matmul_precision():
            yield
