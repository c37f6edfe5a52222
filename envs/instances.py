"""Where instances come from: a generator, or a pool of ready ones."""

import dataclasses
from collections.abc import Callable
from typing import Protocol

import jax
from flax import struct
from jax import Array

from envs.rules import Instance
from envs.support.batching import vmaps
from envs.support.compiling import quick_jit
from envs.support.precision import matmul_precision


class Instances(Protocol):
    """A pytree that turns a key into an instance, always of the same shape."""

    def draw(self, key: Array) -> Instance: ...


@jax.tree_util.register_static
@dataclasses.dataclass(frozen=True)
class Drawn:
    """Instances that a function draws from a key."""

    function: Callable[[Array], Instance]

    def draw(self, key: Array) -> Instance:
        return self.function(key)


class Pool(struct.PyTreeNode):
    """Instances stacked on a leading axis, drawn uniformly."""

    members: Instance

    @classmethod
    def of(cls, instance: Instance) -> "Pool":
        """The pool that always gives this instance."""
        return cls(jax.tree.map(lambda leaf: leaf[None], instance))

    @classmethod
    @matmul_precision()
    def generate(cls, key: Array, source: Instances, size: int) -> "Pool":
        """Draws `size` instances once, so that later draws are look-ups."""

        def draw_all(keys: Array, source: Instances) -> Instance:
            return jax.lax.map(source.draw, keys, batch_size=64 if vmaps() else None)

        return cls(quick_jit(draw_all)(jax.random.split(key, size), source))

    def draw(self, key: Array) -> Instance:
        size = len(jax.tree.leaves(self.members)[0])
        index = jax.random.randint(key, (), 0, size)
        return jax.tree.map(lambda leaf: leaf[index], self.members)
