"""What the networks are made of. Each takes one example, and no weight's shape depends on N."""

import functools
from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp
import jraph
from jax import Array

from envs.support.batching import vmaps
from goalzero.core.config import TorsoConfig

Params = Any  # A network's weights, as Flax nests them.

ALL_NODES = slice(None)
IMPOSSIBLE = -1e30  # A logit that is finite, so that entropies and their gradients are too.

_WIDE, _GROUP = 64, 256  # A number of features, and a number of edges.


class Mlp(nn.Module):
    """One hidden layer over several inputs, whose leading axes broadcast."""

    hidden: int
    outputs: int
    start_at_zero: bool = True

    @nn.compact
    def __call__(self, *inputs: Array) -> Array:
        init = nn.initializers.zeros if self.start_at_zero else nn.initializers.lecun_normal()
        hidden = nn.relu(joint_dense(self.hidden, *inputs))
        return nn.Dense(self.outputs, kernel_init=init)(hidden)


class Torso(nn.Module):
    """Message passing, from a graph and a context vector to the embeddings of `rows`."""

    config: TorsoConfig

    @nn.compact
    def __call__(
        self, graph: jraph.GraphsTuple, context: Array, rows: Array | slice = ALL_NODES
    ) -> Array:
        config = self.config
        reach = _reach(graph, config.reach_hops)
        nodes = jnp.concatenate([graph.nodes, *reach], axis=-1)
        if config.residual or config.layers == 0:
            gain = 1 + nn.Dense(config.width, kernel_init=nn.initializers.zeros)(context)
            embedded = nn.Dense(config.width, use_bias=False)(nodes)
            nodes = nn.relu(gain * embedded + nn.Dense(config.width)(context))
        for layer in range(1, config.layers + 1):
            shared = jnp.append(context, pool(nodes)) if config.pooled else context
            inputs = [nodes, *_messages(graph, nodes, config.two_way)]
            if layer == config.layers:
                if reach and config.reach_last:
                    inputs.append(jnp.concatenate(reach, axis=-1))
                inputs = [each[rows] for each in inputs]
            update = nn.relu(joint_dense(config.width, shared, *inputs))
            nodes = inputs[0] + update if config.residual else update
        return nodes if config.layers else nodes[rows]


def joint_dense(features: int, first: Array, *others: Array) -> Array:
    """A dense layer over the concatenation of inputs whose leading axes broadcast.

    Call it inside a compact module.
    """
    init = nn.initializers.variance_scaling(1 / (1 + len(others)), "fan_in", "uniform")
    total = nn.Dense(features, kernel_init=init)(first)
    for other in others:
        total = total + nn.Dense(features, kernel_init=init, use_bias=False)(other)
    return total


def pool(nodes: Array) -> Array:
    """[N, F] -> [2 F] The mean and the maximum over the nodes."""
    return jnp.append(nodes.mean(axis=0), _maximum(nodes))


@jax.custom_jvp
def _maximum(nodes: Array) -> Array:
    """The gradient of `max` is NaN if XLA computes `nodes` twice, and rounds them differently.

    So the gradient goes through `argmax`, which is too slow to use for the passes in play.
    """
    return nodes.max(axis=0)


@_maximum.defjvp
def _maximum_jvp(nodes: tuple[Array], tangents: tuple[Array]) -> tuple[Array, Array]:
    best = nodes[0].argmax(axis=0)[None]
    return jnp.take_along_axis(nodes[0], best, 0)[0], jnp.take_along_axis(tangents[0], best, 0)[0]


def to_unit_sphere(vector: Array) -> Array:
    return vector / jnp.sqrt(jnp.sum(vector**2, axis=-1, keepdims=True) + 1e-12)


def unit_variance(unit_vector: Array) -> Array:
    """Initialisers expect inputs whose entries, not whose lengths, are about 1."""
    return unit_vector * unit_vector.shape[-1] ** 0.5


def _messages(graph: jraph.GraphsTuple, nodes: Array, two_way: bool = False) -> list[Array]:
    """[N, F] for each direction: the features of a node's neighbours, summed by edge weight."""
    sums = [sum_messages(nodes, graph.senders, graph.receivers, graph.edges)]
    if two_way:
        # A padding edge has the receiver N. That drops it, but backwards it needs the weight 0.
        weights = jnp.where(graph.receivers < len(nodes), graph.edges, 0)
        sums.append(sum_messages(nodes, graph.receivers, graph.senders, weights))
    return sums


def sum_messages(nodes: Array, senders: Array, receivers: Array, weights: Array) -> Array:
    """A wide network's messages would overflow a CPU's cache, so there they go in groups."""
    if vmaps() or nodes.shape[1] < _WIDE:
        return jraph.segment_sum(weights[:, None] * nodes[senders], receivers, len(nodes))

    def send(sums: Array, group: list[Array]) -> tuple[Array, None]:
        senders, receivers, weights = group
        return sums.at[receivers].add(weights[:, None] * nodes[senders]), None

    # The last group is filled with edges of weight 0.
    padding = (0, -senders.size % _GROUP)
    groups = [jnp.pad(each, padding).reshape(-1, _GROUP) for each in (senders, receivers, weights)]
    return jax.lax.scan(send, jnp.zeros(nodes.shape), groups)[0]


@functools.partial(jax.jit, static_argnums=1)
def _reach(graph: jraph.GraphsTuple, hops: int) -> list[Array]:
    """[N, 1] for each number of hops: log(1 + the weight of the walks of at most that length)."""

    def hop(carry: tuple[Array, Array], _: None) -> tuple[tuple[Array, Array], Array]:
        walks, reach = carry
        (walks,) = _messages(graph, walks)
        return (walks, reach + walks), jnp.log1p(reach + walks)

    ones = jnp.ones_like(graph.nodes[:, :1])
    return list(jax.lax.scan(hop, (ones, 0 * ones), length=hops)[1])
