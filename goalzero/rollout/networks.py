"""The high-level networks of our agents."""

import jax.numpy as jnp
import jraph
from jax import Array

from goalzero.core.encoder import BUDGET_FEATURES, HighNetwork
from goalzero.core.layers import Mlp, unit_variance


class ValueNetwork(HighNetwork):
    """The value of the state at the start of a day."""

    def setup(self) -> None:
        super().setup()
        self.value_head = Mlp(self.config.high.hidden, 1)

    def __call__(self, graph: jraph.GraphsTuple) -> Array:
        """The latent. This also calls every head, so that `init` makes all the weights."""
        latent = self.encode(graph)
        self.value(latent)
        return latent

    def value(self, latent: Array) -> Array:
        return self.value_head(unit_variance(latent))[..., 0]


class PolicyValueNetwork(ValueNetwork):
    """Adds a policy over subgoals, and over the budgets of each subgoal."""

    def setup(self) -> None:
        super().setup()
        self.policy_head = Mlp(self.config.high.hidden, self.config.high.subgoals)
        self.budget_head = Mlp(self.config.high.hidden, 1)

    def __call__(self, graph: jraph.GraphsTuple) -> Array:
        latent = super().__call__(graph)
        self.policy_logits(latent)
        self.budget_logits(latent, jnp.int32(0), jnp.zeros((1, BUDGET_FEATURES)))
        return latent

    def policy_logits(self, latent: Array) -> Array:
        return self.policy_head(unit_variance(latent))

    def budget_logits(self, latent: Array, subgoal: Array, candidates: Array) -> Array:
        """[B] The logits of the budgets whose features are `candidates` [B, F]."""
        goal = unit_variance(self.embed(subgoal))
        return self.budget_head(unit_variance(latent), goal, candidates)[..., 0]
