"""This process's devices. On a CPU, each core counts as a device."""

import contextlib
import os
from collections.abc import Callable

import jax
import numpy as np
from jax.sharding import Mesh, NamedSharding, PartitionSpec

from experiments.runner.job import PyTree
from experiments.runner.machine import count_cores

_SPLIT, _WHOLE = PartitionSpec("devices"), PartitionSpec()


def make_cpu_devices(count: int | None) -> None:
    """Sets the number of CPU devices, by default one for each core. Call it before using JAX."""
    chosen_elsewhere = jax.config.jax_num_cpu_devices > 0 or (  # type: ignore[attr-defined]
        "host_platform_device_count" in os.environ.get("XLA_FLAGS", "")
    )
    if count or not chosen_elsewhere:
        with contextlib.suppress(RuntimeError):
            jax.config.update("jax_num_cpu_devices", count or count_cores())


class Devices:
    """Spreads independent work over the first `most` local devices."""

    def __init__(self, most: int | None = None) -> None:
        # mctx fails under `jax.make_mesh`, and under `shard_map`'s check of varying axes.
        self._mesh = Mesh(np.array(jax.local_devices()[:most]), ("devices",))
        self.count = self._mesh.size
        self.sharding = NamedSharding(self._mesh, _SPLIT)

    def map(
        self, function: Callable[[PyTree, PyTree], PyTree]
    ) -> Callable[[PyTree, PyTree], PyTree]:
        """Runs `function(batch, shared)` on each device's part of the batch."""
        return jax.shard_map(
            function, mesh=self._mesh, in_specs=(_SPLIT, _WHOLE), out_specs=_SPLIT, check_vma=False
        )

    def split(self, batch: PyTree) -> PyTree:
        return jax.device_put(batch, self.sharding)

    def share(self, tree: PyTree) -> PyTree:
        if jax.default_backend() == "cpu":
            tree = jax.tree.map(np.asarray, tree)  # All CPU devices then share this one copy.
        return jax.device_put(tree, NamedSharding(self._mesh, _WHOLE))
