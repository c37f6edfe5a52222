"""AIM's instance: a directed graph with a probability on each arc."""

import jax
import jax.numpy as jnp
from flax import struct
from jax import Array
from jax.typing import ArrayLike


class Graph(struct.PyTreeNode):
    """Each array has one entry for each arc, [E]. An arc whose ends are `num_nodes` is padding."""

    tails: Array
    heads: Array
    probabilities: Array
    num_nodes: int = struct.field(pytree_node=False)

    @classmethod
    def from_arcs(
        cls,
        num_nodes: int,
        tails: ArrayLike,
        heads: ArrayLike,
        probabilities: ArrayLike | None = None,
    ) -> "Graph":
        """Builds a graph from distinct arcs. Probabilities default to 1 / in-degree of the head."""
        # One arc of padding lets a graph without arcs be indexed like any other.
        tails = jnp.append(jnp.asarray(tails, jnp.int32), num_nodes)
        heads = jnp.append(jnp.asarray(heads, jnp.int32), num_nodes)
        if probabilities is None:
            in_degree = jnp.bincount(heads, length=num_nodes + 1)
            probabilities = jnp.where(heads < num_nodes, 1 / in_degree[heads], 0.0)
        else:
            probabilities = jnp.append(jnp.asarray(probabilities, jnp.float32), 0.0)
        return cls(tails, heads, probabilities, num_nodes)

    def sum_in(self, on_arcs: Array) -> Array:
        """[E, ...] -> [N, ...] Sums over each node's incoming arcs."""
        return jax.ops.segment_sum(on_arcs, self.heads, self.num_nodes)

    def sum_out(self, on_arcs: Array) -> Array:
        """[E, ...] -> [N, ...] Sums over each node's outgoing arcs."""
        return jax.ops.segment_sum(on_arcs, self.tails, self.num_nodes)
