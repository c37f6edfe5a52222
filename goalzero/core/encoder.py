"""The networks that the high levels share: the encoder h(s), and the subgoals' embeddings z."""

from typing import Any

import flax.linen as nn
import jax.numpy as jnp
import jraph
from jax import Array

from goalzero.core.config import TorsoConfig
from goalzero.core.layers import Torso, joint_dense, pool, to_unit_sphere
from goalzero.core.standardising import Standardised

BUDGET_FEATURES = 4

_MIN_SPREAD = 0.5  # In picks.
_SPREAD_PER_SHARE = 0.1


class Encoder(nn.Module):
    torso: TorsoConfig
    latent: int

    @nn.compact
    def __call__(self, graph: jraph.GraphsTuple) -> tuple[Array, Array]:
        """A latent on the unit sphere, and the nodes' embeddings that it was pooled from."""
        graph = Standardised()(graph) if self.torso.standardise else graph
        context = graph.globals[0]
        nodes = Torso(self.torso)(graph, context)
        summary = pool(nodes) if self.torso.pooled else nodes.mean(axis=0)
        return to_unit_sphere(joint_dense(self.latent, context, summary)), nodes


class HighNetwork(nn.Module):
    """The base of a high level's networks, to which each agent adds its heads.

    Use it bound to its weights, as in `network.bind(weights).encode(graph)`. A `subgoal` is an
    index. The leading axes of latents and subgoals broadcast.
    """

    config: Any  # The agent's whole config.

    def setup(self) -> None:
        high = self.config.high
        self.encoder = Encoder(high.encoder, high.latent)
        self.embeddings = embedding_table(self, high.subgoals, high.subgoal_size)

    def encode(self, graph: jraph.GraphsTuple) -> Array:
        """h(s)"""
        return self.encoder(graph)[0]

    def embed(self, subgoal: Array) -> Array:
        """z"""
        return jnp.asarray(self.embeddings)[subgoal]


def embedding_table(module: nn.Module, subgoals: int, size: int) -> Array:
    return module.param("embeddings", nn.initializers.normal(size**-0.5), (subgoals, size))


def budget_features(budgets: Array, even_share: Array, budget_left: Array) -> Array:
    """[B, 4] What a head sees of each budget, so that no weight depends on K."""
    return jnp.stack(
        [
            jnp.arcsinh((budgets - even_share) / budget_spread(even_share)),
            jnp.minimum(budgets / jnp.maximum(budget_left, 1), 1),
            budgets == 0,
            budgets == budget_left,
        ],
        axis=-1,
    )


def budget_spread(even_share: Array) -> Array:
    """The number of picks by which two budgets must differ to count as far apart."""
    return jnp.maximum(_MIN_SPREAD, _SPREAD_PER_SHARE * even_share)
