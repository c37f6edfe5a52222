"""WS-option (Feng et al., ICLR 2025), and variant A: a Q-net over budgets above the picking DQN."""

import functools

import flax.linen as nn
import jax
import jax.numpy as jnp
import jraph
from jax import Array

from envs.base import Instance, Instances, State
from envs.support.batching import map_batch, map_keys
from goalzero.acting.budgets import budget_features
from goalzero.acting.decisions import Weights
from goalzero.agent import GoalZero
from goalzero.baselines.config import AgentConfig
from goalzero.config import HighConfig
from goalzero.learning import losses
from goalzero.learning.high_loss import sample_unroll
from goalzero.learning.low_loss import Targets, TargetValues
from goalzero.learning.replay import Choice, Decision, Pick, at
from goalzero.learning.self_play import even_decision
from goalzero.learning.shaping import summarise
from goalzero.learning.training import Metrics, TrainState
from goalzero.networks.layers import Mlp, Params, unit_variance
from goalzero.networks.world_model import BUDGET_FEATURES, Encoder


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
    """While it sleeps, budgets are even and both levels learn. Awake, it chooses them."""

    config: AgentConfig
    names = ("ws-option",)

    def init_weights(self, key: Array, instance: Instance) -> Weights:
        weights = super().init_weights(key, instance)
        return weights.replace(high=self._clocked(weights.high, jnp.int32(0)))

    def _clocked(self, high: Params, epoch: Array) -> Params:
        """The weights say whether they are awake, so that they play as they did in training."""
        awake = epoch >= self.config.wake_epoch
        return {"params": high["params"], "phase": {"awake": awake.astype(jnp.float32)}}

    def high_network(self) -> BudgetValues:
        return BudgetValues(self.config.high)

    def _embed(self, weights: Weights, subgoal: Array) -> Array:
        """There are no subgoals, so the low level is told only its budget."""
        return jnp.zeros(self.config.high.subgoal_size)

    def _blank_decision(self, instance: Instance) -> Choice:
        return super()._blank_decision(instance).replace(policy=jnp.ones(1))

    def _targets(
        self, values: TargetValues, instance: Instance, pick: Pick, following: Pick, key: Array
    ) -> Targets:
        """What the pick adds to the day's reward, and then the value of the day's other picks."""
        if self.config.low.target == "credit" or not self.config.ws_option.own_target:
            return super()._targets(values, instance, pick, following, key)
        env, picks_left = self.env, pick.picks_left - 1
        state, chance = env.pick(instance, pick.state, pick.node), env.draw_chance(key, instance)
        target = losses.bellman_target(
            env.end_day(instance, state, chance)[1] - env.end_day(instance, pick.state, chance)[1],
            self.config.train.discount * (picks_left > 0),
            values(pick.replace(state=state, picks_left=picks_left)),
            env.legal(instance, state),
        )
        return pick.node[None], target[None], jnp.ones(1, bool)

    def _values(self, weights: Params, instance: Instance, state: State, budgets: Array) -> Array:
        features = budget_features(budgets, self.env.even_share(state), state.budget_left)
        return self.high_network().bind(weights)(self.env.observe(instance, state), features)

    def _offered(self, instance: Instance, state: State) -> Array:
        """[max_picks + 1] The range of budgets that GoalZero's subgoals span."""
        most = jnp.ceil(self.config.budget.span * self.env.even_share(state))
        return jnp.arange(self.env.max_picks(instance) + 1) <= jnp.minimum(most, state.budget_left)

    def _decide(
        self, weights: Weights, key: Array, instance: Instance, state: State
    ) -> tuple[Array, Array]:
        offered = self._offered(instance, state)
        values = self._values(weights.high, instance, state, jnp.arange(offered.size))
        best = jnp.where(offered, values, -jnp.inf).argmax()
        awake = weights.high["phase"]["awake"] > 0
        return jnp.int32(0), jnp.where(awake, best, self.env.even_budget(state))

    def _decide_exploring(
        self, state: TrainState, key: Array, instances: Instance, mornings: State
    ) -> tuple[Decision, Metrics]:
        env, config = self.env, self.config
        epochs, wake = config.train.epochs, config.wake_epoch
        falling = (epochs - state.epoch) / max(epochs - wake, 1)
        epsilon = jnp.where(state.epoch < wake, 0.0, config.ws_option.epsilon * falling)

        def decide(key: Array, instance: Instance, morning: State) -> Decision:
            coin_key, budget_key = jax.random.split(key)
            offered = self._offered(instance, morning)
            budget = jnp.where(
                jax.random.bernoulli(coin_key, epsilon),
                jax.random.categorical(budget_key, jnp.log(offered)),
                self._decide(state.weights, key, instance, morning)[1],
            )
            return even_decision(env, config, morning).replace(
                budget=jnp.minimum(budget, env.most_picks_today(instance, morning)),
                summary=summarise(env, instance, morning),
            )

        return map_batch(decide, jax.random.split(key, len(mornings.day)), instances, mornings), {}

    def _train_high(self, state: TrainState, source: Instances) -> tuple[TrainState, Metrics]:
        state, metrics = super()._train_high(state, source)
        high = state.high.replace(weights=self._clocked(state.high.weights, state.epoch))
        return state.replace(high=high), metrics

    def high_loss(
        self, state: TrainState, source: Instances, weights: Params, targets: Params, key: Array
    ) -> tuple[Array, Metrics]:
        """Regression on Monte Carlo returns."""
        env, config, replay = self.env, self.config, state.replay

        def loss(key: Array) -> tuple[Array, Array]:
            day = sample_unroll(env, config, state, source, key, replay.capacity, 1, env.horizon)
            value = self._values(weights, day.instance, at(day.mornings, 0), day.decisions.budget)
            return losses.value_loss(value, day.returns), jnp.abs(value - day.returns)

        value, error = map(jnp.mean, map_keys(loss, key, config.high.batch))
        return value, {"value": value, "error/value": state.shaping.unit * error}
