"""The high level's networks (Appendix F). Latents lie on the unit sphere."""

import flax.linen as nn
import jax
import jax.numpy as jnp
import jraph
from jax import Array

from goalzero.budgets import BUDGET_FEATURES
from goalzero.config import AgentConfig
from goalzero.networks.layers import Mlp, Torso, joint_dense, to_unit_sphere


class Encoder(nn.Module):
    config: AgentConfig

    @nn.compact
    def __call__(self, graph: jraph.GraphsTuple) -> Array:
        context = graph.globals[0]
        pooled = Torso(self.config.high.encoder)(graph, context).mean(axis=0)
        return to_unit_sphere(joint_dense(self.config.high.latent, context, pooled))


class WorldModel(nn.Module):
    """Use it bound to its weights: `WorldModel(config).bind(weights).value(latent)`.

    `subgoal` is an index. Leading axes of latents and subgoals broadcast.
    """

    config: AgentConfig

    def setup(self) -> None:
        high = self.config.high
        self.encoder = Encoder(self.config)
        self.embeddings = self.param(
            "embeddings",
            nn.initializers.normal(high.subgoal_size**-0.5),
            (high.subgoals, high.subgoal_size),
        )
        self.dynamics_head = Mlp(high.hidden, high.latent, start_at_zero=False)
        self.reward_head = Mlp(high.hidden, high.reward_bins)
        self.policy_head = Mlp(high.hidden, high.subgoals)
        self.value_head = Mlp(high.hidden, 1)
        self.margin_head = Mlp(high.hidden, 1)
        self.budget_head = Mlp(high.hidden, 1)
        self.critic_head = Mlp(high.hidden, 1)

    def __call__(self, graph: jraph.GraphsTuple) -> None:
        """Touches every head, so that `init` makes all the weights."""
        latent, subgoal = self.encode(graph), jnp.int32(0)
        for head in (self.next_latent, self.reward_logits, self.critic):
            head(latent, subgoal)
        self.policy_logits(latent)
        self.value(latent)
        self.margin(subgoal)
        self.budget_shift(latent, subgoal, jnp.zeros((1, BUDGET_FEATURES)))

    def encode(self, graph: jraph.GraphsTuple) -> Array:
        """h(s)"""
        return self.encoder(graph)

    def embed(self, subgoal: Array) -> Array:
        """z"""
        return jnp.asarray(self.embeddings)[subgoal]

    def next_latent(self, latent: Array, subgoal: Array) -> Array:
        """g(h, z), the latent part."""
        step = self.dynamics_head(*self._inputs(latent, subgoal))
        return to_unit_sphere(latent + step / self.config.high.latent**0.5)

    def reward_logits(self, latent: Array, subgoal: Array) -> Array:
        return self.reward_head(*self._inputs(latent, subgoal))

    def policy_logits(self, latent: Array) -> Array:
        return self.policy_head(_unit_variance(latent))

    def value(self, latent: Array) -> Array:
        return self.value_head(_unit_variance(latent))[..., 0]

    def margin(self, subgoal: Array) -> Array:
        """m(z)"""
        geometry = self.config.geometry
        part = jax.nn.sigmoid(self.margin_head(_unit_variance(self.embed(subgoal)))[..., 0])
        return geometry.min_margin + part * (geometry.max_margin - geometry.min_margin)

    def budget_shift(self, latent: Array, subgoal: Array, candidates: Array) -> Array:
        """[B] What the budget head adds to the log-prior, from the candidates' features [B, F]."""
        shift = self.budget_head(*self._inputs(latent, subgoal), candidates)[..., 0]
        if self.config.budget.prior == "none":
            return shift
        return self.config.budget.max_shift * jnp.tanh(shift)

    def critic(self, latent: Array, subgoal: Array) -> Array:
        """V_η(s, z)"""
        return self.critic_head(*self._inputs(latent, subgoal))[..., 0]

    def _inputs(self, latent: Array, subgoal: Array) -> tuple[Array, Array]:
        return _unit_variance(latent), _unit_variance(self.embed(subgoal))


def _unit_variance(unit_vector: Array) -> Array:
    """Initialisers expect inputs whose entries, not whose lengths, are about 1."""
    return unit_vector * unit_vector.shape[-1] ** 0.5
