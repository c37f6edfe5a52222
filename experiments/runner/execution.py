"""How a device computes. This is no part of a run's config, so it may change on resuming."""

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
        """Applies the settings. `deterministic` must precede any use of JAX, and is permanent."""
        if self.deterministic:
            os.environ["XLA_FLAGS"] = f"{os.environ.get('XLA_FLAGS', '')} {_DETERMINISTIC}"
        with batching(self.batching), chosen_products(self.products), matmul_precision():
            yield
