"""The high level's networks (Appendix F). Latents lie on the unit sphere."""

import jax
import jax.numpy as jnp
import jraph
from jax import Array

from goalzero.core.encoder import BUDGET_FEATURES, HighNetwork
from goalzero.core.layers import Mlp, to_unit_sphere, unit_variance

BUDGET_HEADS = ("budget_head", "critic_head")


class BudgetActorCritic(HighNetwork):
    """The encoder and the subgoals, with the budget head b_ψ and its critic V_η."""

    def setup(self) -> None:
        super().setup()
        self.critic_head = Mlp(self.config.high.hidden, 1)

    def __call__(self, graph: jraph.GraphsTuple) -> Array:
        """The latent. This also calls every head, so that `init` makes all the weights."""
        latent, subgoal = self.encode(graph), jnp.int32(0)
        self.budget_shift(latent, subgoal, jnp.zeros((1, BUDGET_FEATURES)))
        self.critic(latent, subgoal)
        return latent

    def budget_shift(self, latent: Array, subgoal: Array, candidates: Array) -> Array:
        """[budgets] What the budget head adds to the log-prior, from the budgets' features."""
        config = self.config.budget
        state, goal = self._inputs(latent, subgoal)
        goal = goal if config.by_subgoal else jnp.zeros_like(goal)
        shift = self.budget_head(state, goal, candidates)[..., 0]
        return shift if config.prior == "none" else config.max_shift * jnp.tanh(shift)

    def critic(self, latent: Array, subgoal: Array) -> Array:
        """V_η(s, z)"""
        return self.critic_head(*self._inputs(latent, subgoal))[..., 0]

    def _inputs(self, latent: Array, subgoal: Array) -> tuple[Array, Array]:
        return unit_variance(latent), unit_variance(self.embed(subgoal))


class WorldModel(BudgetActorCritic):
    """Adds MuZero's dynamics g_θ and the margin head m_φ, and uses the prediction heads f_θ."""

    def setup(self) -> None:
        super().setup()
        high = self.config.high
        self.dynamics_head = Mlp(high.hidden, high.latent, start_at_zero=False)
        self.reward_head = Mlp(high.hidden, high.reward_bins)
        self.margin_head = Mlp(high.hidden, 1)

    def __call__(self, graph: jraph.GraphsTuple) -> Array:
        latent, subgoal = super().__call__(graph), jnp.int32(0)
        self.next_latent(latent, subgoal)
        self.reward_logits(latent, subgoal)
        self.policy_logits(latent)
        self.value(latent)
        self.margin(subgoal)
        return latent

    def next_latent(self, latent: Array, subgoal: Array) -> Array:
        """g(h, z), without its reward."""
        step = self.dynamics_head(*self._inputs(latent, subgoal))
        return to_unit_sphere(latent + step / self.config.high.latent**0.5)

    def reward_logits(self, latent: Array, subgoal: Array) -> Array:
        return self.reward_head(*self._inputs(latent, subgoal))

    def margin(self, subgoal: Array) -> Array:
        """m(z)"""
        geometry = self.config.geometry
        part = jax.nn.sigmoid(self.margin_head(unit_variance(self.embed(subgoal)))[..., 0])
        return geometry.min_margin + part * (geometry.max_margin - geometry.min_margin)
