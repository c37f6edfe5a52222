"""The high level's networks (Appendix F). Latents lie on the unit sphere."""

import flax.linen as nn
import jax
import jax.numpy as jnp
import jraph
from jax import Array

from envs.support.products import column_means
from goalzero.config import GoalZeroConfig, TorsoConfig
from goalzero.networks.layers import Mlp, Torso, joint_dense, pool, to_unit_sphere, unit_variance
from goalzero.networks.scales import Standardised

BUDGET_FEATURES = 4  # of each candidate, from `acting.budgets.budget_features`
PACE, PACE_SIZE = "pace", 3  # its name among the weights; `acting.pace` says what it holds


class Encoder(nn.Module):
    torso: TorsoConfig
    latent: int

    @nn.compact
    def __call__(self, graph: jraph.GraphsTuple) -> tuple[Array, Array]:
        """The latent, and the nodes' embeddings [N, width] that it was pooled from."""
        graph = Standardised()(graph) if self.torso.standardise else graph
        context = graph.globals[0]
        nodes = Torso(self.torso)(graph, context)
        summary = pool(nodes) if self.torso.pooled else column_means(nodes)
        return to_unit_sphere(joint_dense(self.latent, context, summary)), nodes


class WorldModel(nn.Module):
    """Use it bound to its weights: `WorldModel(config).bind(weights).value(latent)`.

    `subgoal` is an index. Leading axes of latents and subgoals broadcast.
    """

    config: GoalZeroConfig

    def setup(self) -> None:
        high = self.config.high
        self.encoder = Encoder(high.encoder, high.latent)
        self.embeddings = self.param(
            "embeddings",
            nn.initializers.normal(high.subgoal_size**-0.5),
            (self.config.subgoals, high.subgoal_size),
        )
        if self.config.learns_pace:
            self.pace = self.param(PACE, nn.initializers.zeros, (PACE_SIZE,))
        self.dynamics_head = Mlp(high.hidden, high.latent, start_at_zero=False)
        self.reward_head = Mlp(high.hidden, high.reward_bins)
        self.policy_head = Mlp(high.hidden, self.config.subgoals)
        self.value_head = Mlp(high.hidden, 1)
        self.margin_head = Mlp(high.hidden, 1)
        self.budget_head = Mlp(high.hidden, 1)
        self.critic_head = Mlp(high.hidden, 1)

    def __call__(self, graph: jraph.GraphsTuple) -> None:
        """Touches every head in use, so that `init` makes all the weights."""
        latent, subgoal = self.encode(graph), jnp.int32(0)
        self.value(latent)
        if not self.config.learns_pace:
            self.policy_logits(latent)
            self.budget_shift(latent, subgoal, jnp.zeros((1, BUDGET_FEATURES)))
        if not self.config.rehearses:
            for head in (self.next_latent, self.reward_logits, self.critic):
                head(latent, subgoal)
            self.margin(subgoal)

    def encode(self, graph: jraph.GraphsTuple) -> Array:
        """h(s)"""
        return self.encoder(graph)[0]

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
        return self.policy_head(unit_variance(latent))

    def value(self, latent: Array) -> Array:
        return self.value_head(unit_variance(latent))[..., 0]

    def margin(self, subgoal: Array) -> Array:
        """m(z)"""
        geometry = self.config.geometry
        part = jax.nn.sigmoid(self.margin_head(unit_variance(self.embed(subgoal)))[..., 0])
        return geometry.min_margin + part * (geometry.max_margin - geometry.min_margin)

    def budget_shift(self, latent: Array, subgoal: Array, candidates: Array) -> Array:
        """[B] What the budget head adds to the log-prior, from the candidates' features [B, F]."""
        state, goal = self._budget_inputs(latent, subgoal)
        goal = goal if self.config.budget.by_subgoal else jnp.zeros_like(goal)
        shift = self.budget_head(state, goal, candidates)[..., 0]
        if self.config.budget.prior == "none" or self.config.rehearses:
            return shift
        return self.config.budget.max_shift * jnp.tanh(shift)

    def critic(self, latent: Array, subgoal: Array) -> Array:
        """V_η(s, z)"""
        return self.critic_head(*self._budget_inputs(latent, subgoal))[..., 0]

    def _budget_inputs(self, latent: Array, subgoal: Array) -> tuple[Array, Array]:
        # Without a model, the critic is all that trains the encoder.
        apart = self.config.budget.apart and self.config.search.kind != "dqn"
        inputs = self._inputs(latent, subgoal)
        return jax.lax.stop_gradient(inputs) if apart else inputs

    def _inputs(self, latent: Array, subgoal: Array) -> tuple[Array, Array]:
        return unit_variance(latent), unit_variance(self.embed(subgoal))
