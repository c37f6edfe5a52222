"""What the networks are made of."""

import functools
from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp
import jraph
from jax import Array

from envs.support.batching import vmaps
from envs.support.products import layer_product
from goalzero.config import TorsoConfig

Params = Any  # a network's weights, as Flax nests them

ALL_NODES = slice(None)

_FIT_IN_CACHE = 2**17  # numbers


class Mlp(nn.Module):
    """One hidden layer over several inputs, whose leading axes broadcast.

    That equals a layer over their concatenation, but an input that all rows share is multiplied
    only once.
    """

    hidden: int
    outputs: int
    start_at_zero: bool = True

    @nn.compact
    def __call__(self, *inputs: Array) -> Array:
        init = nn.initializers.zeros if self.start_at_zero else nn.initializers.lecun_normal()
        hidden = nn.relu(joint_dense(self.hidden, *inputs))
        return nn.Dense(self.outputs, kernel_init=init)(hidden)


class Torso(nn.Module):
    """Message passing: a graph and a context [C] -> node embeddings [N, width]."""

    config: TorsoConfig

    @nn.compact
    def __call__(
        self, graph: jraph.GraphsTuple, context: Array, rows: Array | slice = ALL_NODES
    ) -> Array:
        """Returns the embeddings of `rows`, and spares the last layer the others."""
        width = self.config.width
        reach = _reach(graph, self.config.reach_hops)
        nodes = jnp.concatenate([graph.nodes, *reach], axis=-1)
        if self.config.residual or self.config.layers == 0:
            gain = 1 + nn.Dense(width, kernel_init=nn.initializers.zeros)(context)
            nodes = nn.relu(
                gain * nn.Dense(width, use_bias=False)(nodes) + nn.Dense(width)(context)
            )
        for layer in range(1, self.config.layers + 1):
            last = layer == self.config.layers
            wanted = rows if last else ALL_NODES
            messages = _messages_to(wanted, graph, nodes, self.config.two_way)
            shared = jnp.append(context, pool(nodes)) if self.config.pooled else context
            if last and reach and self.config.reach_last:
                messages.append(jnp.concatenate(reach, axis=-1)[rows])
            nodes = nodes[wanted]
            update = nn.relu(joint_dense(width, shared, nodes, *messages))
            nodes = nodes + update if self.config.residual else update
        return nodes if self.config.layers else nodes[rows]


def joint_dense(features: int, first: Array, *others: Array) -> Array:
    """A dense layer over several inputs. Call it inside a compact module."""
    init = nn.initializers.variance_scaling(1 / (1 + len(others)), "fan_in", "uniform")
    dense = functools.partial(nn.Dense, features, kernel_init=init, dot_general=layer_product)
    total = dense()(first)
    for other in others:
        total = total + dense(use_bias=False)(other)
    return total


def pool(nodes: Array) -> Array:
    """[N, F] -> [2 F]"""
    # The gradient of `max` is NaN if XLA computes `nodes` twice, and rounds them differently.
    most = jnp.take_along_axis(nodes, nodes.argmax(axis=0)[None], axis=0)
    return jnp.append(nodes.mean(axis=0), most)


def to_unit_sphere(vector: Array) -> Array:
    return vector / jnp.sqrt(jnp.sum(vector**2, axis=-1, keepdims=True) + 1e-12)


def unit_variance(unit_vector: Array) -> Array:
    """Initialisers expect inputs whose entries, not whose lengths, are about 1."""
    return unit_vector * unit_vector.shape[-1] ** 0.5


def _messages_to(
    rows: Array | slice, graph: jraph.GraphsTuple, nodes: Array, two_way: bool
) -> list[Array]:
    if isinstance(rows, slice) or rows.size > 1 or two_way:
        return [message[rows] for message in _gather_messages(graph, nodes, two_way)]
    # Q-learning trains one node of a graph, which needs one row of the adjacency matrix.
    weights = jnp.where(graph.receivers == rows % len(nodes), graph.edges, 0)
    adjacency = jraph.segment_sum(weights, graph.senders, len(nodes))
    return [jnp.matmul(adjacency.reshape(*rows.shape, -1), nodes, precision="highest")]


@functools.partial(jax.jit, static_argnums=2)  # so that it is traced once for all layers
def _gather_messages(graph: jraph.GraphsTuple, nodes: Array, two_way: bool = False) -> list[Array]:
    """[N, F] a direction. For each node, its senders' features summed by edge weight."""
    count, weights, senders, receivers = len(nodes), graph.edges, graph.senders, graph.receivers
    if two_way:  # as one sum, since a CPU takes long to compile each
        real = jnp.tile(receivers < count, 2)
        senders, receivers = jnp.append(senders, receivers), jnp.append(receivers, senders + count)
        receivers = jnp.where(real, receivers, 2 * count)  # padding stays out of range
        weights = jnp.tile(weights, 2)
    sums = _sum_messages(nodes, senders, receivers, weights, (1 + two_way) * count)
    return jnp.split(sums, 1 + two_way)


def _sum_messages(
    nodes: Array, senders: Array, receivers: Array, weights: Array, count: int
) -> Array:
    """Where the messages would overflow a CPU's cache, it sends a few at a time."""
    width = nodes.shape[1]
    if vmaps() or senders.size * width <= _FIT_IN_CACHE:
        return jraph.segment_sum(weights[:, None] * nodes[senders], receivers, count)

    def send(sums: Array, edges: list[Array]) -> tuple[Array, None]:
        senders, receivers, weights = edges
        messages = weights[:, None] * nodes[senders]
        return sums.at[receivers].add(messages, wrap_negative_indices=False), None

    size = max(_FIT_IN_CACHE // 4 // width, 1)
    groups = [
        jnp.append(each, jnp.full(-each.size % size, fill, each.dtype)).reshape(-1, size)
        for each, fill in ((senders, 0), (receivers, count), (weights, 0))
    ]
    return jax.lax.scan(send, jnp.zeros((count, width), (weights[0] * nodes[0]).dtype), groups)[0]


@functools.partial(jax.jit, static_argnums=1)
def _reach(graph: jraph.GraphsTuple, hops: int) -> list[Array]:
    """One [N, 1] column a hop."""

    def hop(carry: tuple[Array, Array], _: None) -> tuple[tuple[Array, Array], Array]:
        walks, reach = carry
        (walks,) = _gather_messages(graph, walks)
        return (walks, reach + walks), jnp.log1p(reach + walks)

    ones = jnp.ones_like(graph.nodes[:, :1])
    return list(jax.lax.scan(hop, (ones, 0 * ones), length=hops)[1])
