"""WS-option (Feng et al., ICLR 2025), and variant A: a Q-net over budgets above the picking DQN."""

import functools
from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp
import jraph
from jax import Array

from envs.batching import map_batch
from envs.instances import Instances
from goalzero import losses, schedules
from goalzero.acting import Weights
from goalzero.agent import GoalZero
from goalzero.budgets import BUDGET_FEATURES, budget_features
from goalzero.config import HighConfig
from goalzero.high_loss import sample_unroll
from goalzero.networks.layers import Mlp, unit_variance
from goalzero.networks.world_model import Encoder
from goalzero.replay import Decision, at
from goalzero.self_play import even_decision
from goalzero.shaping import summarise
from goalzero.training import Metrics, TrainState


class BudgetValues(nn.Module):
    config: HighConfig

    @nn.compact
    def __call__(self, graph: jraph.GraphsTuple, budgets: Array | None = None) -> Array:
        """[B] Q(s, b), from the budgets' features [B, F]."""
        budgets = jnp.zeros((1, BUDGET_FEATURES)) if budgets is None else budgets
        latent = unit_variance(Encoder(self.config.encoder, self.config.latent)(graph)[0])
        head = functools.partial(Mlp, self.config.hidden, 1)
        return head()(latent) + head()(latent, budgets)[:, 0]


class WsOption(GoalZero):
    """While it sleeps, budgets follow `average` and both levels learn. Awake, it chooses them."""

    names = ("ws-option",)

    def init_weights(self, key: Array, instance: Any) -> Weights:
        weights = super().init_weights(key, instance)
        return weights.replace(high=self._clocked(weights.high, jnp.int32(0)))

    def _clocked(self, high: Any, epoch: Array) -> Any:
        """The weights say whether they are awake, so that they play as they did in training."""
        awake = epoch >= self.config.wake_epoch
        return {"params": high["params"], "phase": {"awake": awake.astype(jnp.float32)}}

    def _high_network(self) -> BudgetValues:
        return BudgetValues(self.config.high)

    def _values(self, weights: Any, instance: Any, state: Any, budgets: Array) -> Array:
        features = budget_features(budgets, self.env.even_share(state), state.budget_left)
        return self._high_network().bind(weights)(self.env.observe(instance, state), features)

    def _offered(self, instance: Any, state: Any) -> Array:
        """[max_picks + 1] The range of budgets that GoalZero's subgoals span."""
        most = jnp.ceil(self.config.budget.span * self.env.even_share(state))
        return jnp.arange(self.env.max_picks(instance) + 1) <= jnp.minimum(most, state.budget_left)

    def _decide(
        self, weights: Weights, key: Array, instance: Any, state: Any
    ) -> tuple[Array, Array]:
        offered = self._offered(instance, state)
        values = self._values(weights.high, instance, state, jnp.arange(offered.size))
        best = jnp.where(offered, values, -jnp.inf).argmax()
        awake = weights.high["phase"]["awake"] > 0
        return jnp.int32(0), jnp.where(awake, best, schedules.average(self.env, state))

    def _decide_exploring(
        self, state: TrainState, key: Array, instances: Any, mornings: Any
    ) -> tuple[Decision, Metrics]:
        env, config = self.env, self.config
        epochs, wake = config.train.epochs, config.wake_epoch
        falling = (epochs - state.epoch) / max(epochs - wake, 1)
        epsilon = jnp.where(state.epoch < wake, 0.0, config.ws_option.epsilon * falling)

        def decide(key: Array, instance: Any, morning: Any) -> Decision:
            coin_key, budget_key = jax.random.split(key)
            offered = self._offered(instance, morning)
            budget = jnp.where(
                jax.random.bernoulli(coin_key, epsilon),
                jax.random.categorical(budget_key, jnp.log(offered)),
                self._decide(state.weights, key, instance, morning)[1],
            )
            return even_decision(env, config, morning).replace(
                budget=jnp.minimum(budget, env.legal(instance, morning).sum()),
                summary=summarise(env, instance, morning),
            )

        return map_batch(decide, jax.random.split(key, len(mornings.day)), instances, mornings), {}

    def _train_high(self, state: TrainState, source: Instances) -> tuple[TrainState, Metrics]:
        state, metrics = super()._train_high(state, source)
        high = state.high.replace(weights=self._clocked(state.high.weights, state.epoch))
        return state.replace(high=high), metrics

    def _high_loss(
        self, state: TrainState, source: Instances, weights: Any, targets: Any, key: Array
    ) -> tuple[Array, Metrics]:
        """Regression on Monte Carlo returns."""
        env, config, replay = self.env, self.config, state.replay

        def loss(key: Array) -> Array:
            day = sample_unroll(
                env, config, state.shaping, replay, source, key, replay.capacity, 1, env.horizon
            )
            value = self._values(weights, day.instance, at(day.mornings, 0), day.decisions.budget)
            return losses.value_loss(value, day.returns)

        value = map_batch(loss, jax.random.split(key, config.high.batch)).mean()
        return value, {"value": value}
