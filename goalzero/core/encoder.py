"""The networks that the high levels share: the embeddings z, the encoder h and the heads f."""

from typing import Any

import flax.linen as nn
import jax.numpy as jnp
import jraph
from jax import Array

from goalzero.core.config import TorsoConfig
from goalzero.core.layers import Mlp, Torso, joint_dense, pool, to_unit_sphere, unit_variance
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


class Subgoals(nn.Module):
    """The subgoals' embeddings. A `subgoal` is an index."""

    config: Any  # The agent's whole config.

    def setup(self) -> None:
        size = self.config.high.subgoal_size
        init = nn.initializers.normal(size**-0.5)
        self.embeddings = self.param("embeddings", init, (self.config.high.subgoals, size))

    def __call__(self, graph: jraph.GraphsTuple) -> Array:
        return self.embeddings

    def embed(self, subgoal: Array) -> Array:
        """z"""
        return jnp.asarray(self.embeddings)[subgoal]


class HighNetwork(Subgoals):
    """A high level's networks. Only the heads that a subclass's `__call__` uses get weights.

    Use it bound to its weights, as in `network.bind(weights).encode(graph)`. The leading axes of
    latents and subgoals broadcast.
    """

    def setup(self) -> None:
        super().setup()
        high = self.config.high
        self.encoder = Encoder(high.encoder, high.latent)
        self.policy_head = Mlp(high.hidden, high.subgoals)
        self.value_head = Mlp(high.hidden, 1)
        self.budget_head = Mlp(high.hidden, 1)

    def encode(self, graph: jraph.GraphsTuple) -> Array:
        """h(s)"""
        return self.encoder(graph)[0]

    def policy_logits(self, latent: Array) -> Array:
        return self.policy_head(unit_variance(latent))

    def value(self, latent: Array) -> Array:
        return self.value_head(unit_variance(latent))[..., 0]


def budget_features(budgets: Array, even_share: Array, budget_left: Array) -> Array:
    """[budgets, 4] What a head sees of each budget, so that no weight depends on K."""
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
