"""Spreads a run's seeds over processes, over each process's devices, and within a device."""

import math
from collections.abc import Callable

import jax
import numpy as np

from envs.support.batching import vmaps
from experiments.runner import hosts
from experiments.runner.devices import Devices
from experiments.runner.job import PyTree


class SeedAxis:
    """Gives this process its seeds. The last seed is repeated where they do not divide evenly."""

    def __init__(self, count: int, mode: str, most_devices: int | None) -> None:
        per_process = math.ceil(count / jax.process_count())
        per_device = math.ceil(per_process / Devices(most_devices).count)
        self.devices = Devices(math.ceil(per_process / per_device))
        first = jax.process_index() * per_process
        self.own_seeds = slice(first, first + per_process)
        own = np.arange(count)[self.own_seeds]
        self._own_count = own.size
        slots = per_device * self.devices.count
        self._slots = np.append(own, np.full(slots - own.size, count - 1))
        self._vmapped = vmaps() if mode == "auto" else mode == "vmap"

    def map(
        self, function: Callable[[PyTree, PyTree], PyTree]
    ) -> Callable[[PyTree, PyTree], PyTree]:
        """Maps `function(state, shared)` over the seeds, on the leading axis of `state`."""

        def in_turn(stacked: PyTree, shared: PyTree) -> PyTree:
            return jax.lax.map(lambda one: function(one, shared), stacked)

        return self.devices.map(jax.vmap(function, (0, None)) if self._vmapped else in_turn)

    def to_devices(self, stacked: PyTree) -> PyTree:
        """This process's part of a host tree that is stacked over all seeds."""
        return self.devices.split(jax.tree.map(lambda leaf: leaf[self._slots], stacked))

    def own(self, stacked: PyTree) -> list[PyTree]:
        """One host tree for each of this process's seeds, from a tree on its devices."""
        return unstack(stacked)[: self._own_count]

    def collect(self, own: list[PyTree]) -> list[PyTree]:
        """Gathers the values of all seeds, given those of this process's seeds."""
        return [value for values in hosts.exchange(own) for value in values]


def stack(trees: list[PyTree]) -> PyTree:
    return jax.tree.map(lambda *leaves: np.stack(leaves), *trees)


def unstack(tree: PyTree) -> list[PyTree]:
    """Splits a tree along its leading axis. It copies, as the next epoch reuses the buffers."""
    tree = jax.tree.map(np.array, tree)
    count = len(jax.tree.leaves(tree)[0])
    return [jax.tree.map(lambda leaf, i=index: leaf[i], tree) for index in range(count)]
