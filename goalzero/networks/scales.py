"""Observations in any units. Their scales are measured once, and kept among the weights."""

from collections.abc import Callable

import flax.linen as nn
import jax
import jax.numpy as jnp
import jraph
from jax import Array

from goalzero.networks.layers import Params

SCALES = "observation_scales"
_CONSTANT = 1e-4  # an input that deviates by less than this part of its size does not vary


class Standardised(nn.Module):
    @nn.compact
    def __call__(self, graph: jraph.GraphsTuple) -> jraph.GraphsTuple:
        one_graph = jax.tree.map(lambda leaf: leaf[None], graph)
        scales = jax.lax.stop_gradient(self.param(SCALES, lambda _: measure(one_graph)))
        return graph._replace(
            nodes=(graph.nodes - scales["nodes"][0]) / scales["nodes"][1],
            globals=(graph.globals - scales["globals"][0]) / scales["globals"][1],
            edges=graph.edges / scales["edges"],
        )


def measure(graphs: jraph.GraphsTuple) -> dict[str, Array]:
    """The mean and deviation of each input, and the weight of a node's edges, over a batch."""

    def moments(values: Array) -> Array:
        mean, deviation = values.mean(axis=(0, 1)), values.std(axis=(0, 1))
        size = jnp.where(mean == 0, 1.0, jnp.abs(mean))
        return jnp.stack([mean, jnp.where(deviation > _CONSTANT * jnp.abs(mean), deviation, size)])

    weight = jnp.abs(graphs.edges).sum() / graphs.nodes[..., 0].size
    return {
        "nodes": moments(graphs.nodes.astype(float)),
        "globals": moments(graphs.globals.astype(float)),
        "edges": jnp.where(weight > 0, weight, 1.0).astype(float),
    }


def map_scales(function: Callable[[str, Array], Array], weights: Params) -> Params:
    """Replaces each scale among the weights by `function(its name, its value)`."""

    def replace(path: tuple, leaf: Array) -> Array:
        return function(path[-1].key, leaf) if SCALES in jax.tree_util.keystr(path) else leaf

    return jax.tree.map_with_path(replace, weights)
