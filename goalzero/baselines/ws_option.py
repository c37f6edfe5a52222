"""WS-option (Feng et al., ICLR 2025), which is variant A. A Q-network chooses the budgets."""

import functools

import flax.linen as nn
import jax
import jax.numpy as jnp
import jraph
from jax import Array

from envs.base import Env, Instance, Instances, State
from envs.support.batching import map_batch
from goalzero.baselines.config import WsOptionConfig
from goalzero.core.agent import Metrics, Weights
from goalzero.core.config import HighConfig
from goalzero.core.encoder import BUDGET_FEATURES, Encoder, budget_features
from goalzero.core.hierarchical import HierarchicalAgent
from goalzero.core.layers import Mlp, Params, unit_variance
from goalzero.core.losses import n_step_returns
from goalzero.core.low_level import LowLevel
from goalzero.core.low_targets import Targets, bootstrap
from goalzero.core.replay import Decision, Game, Pick, Replay, at
from goalzero.core.training import TrainState, batch_loss

_RIDGE = 1e-3


class SummarisedDecision(Decision):
    summary: Array  # The features of the day's state that shaping fits.


class BudgetValues(nn.Module):
    config: HighConfig

    @nn.compact
    def __call__(self, graph: jraph.GraphsTuple, budgets: Array | None = None) -> Array:
        """[B] Q(s, b), from the budgets' features [B, F]."""
        budgets = jnp.zeros((1, BUDGET_FEATURES)) if budgets is None else budgets
        latent = unit_variance(Encoder(self.config.encoder, self.config.latent)(graph)[0])
        head = functools.partial(Mlp, self.config.hidden, 1)
        return head()(latent) + head()(latent, budgets)[:, 0]


class WsOption(HierarchicalAgent[WsOptionConfig]):
    """While it sleeps, budgets are even and both levels learn. Once awake, it chooses them."""

    config_type = WsOptionConfig

    def high_network(self) -> BudgetValues:
        return BudgetValues(self.config.high)

    @property
    def first_epoch_to_keep(self) -> int:
        return self._wake_epoch + 1 if self._wake_epoch else 0

    def init_weights(self, key: Array, instance: Instance) -> Weights:
        weights = super().init_weights(key, instance)
        return weights.replace(high=self._with_phase(weights.high, jnp.int32(0)))

    def embed(self, weights: Weights, subgoal: Array) -> Array:
        """There are no subgoals, so the low level is told only its budget."""
        return jnp.zeros(self.config.high.subgoal_size)

    def act(self, weights: Weights, key: Array, instance: Instance, state: State) -> Array:
        budget = self._budget(weights, instance, state)
        return self.low_level(weights).picks(instance, state, jnp.int32(0), budget)

    def explore(
        self, training: TrainState, key: Array, instances: Instance, states: State
    ) -> tuple[SummarisedDecision, Metrics]:
        env, epochs, wake = self.env, self.config.train.epochs, self._wake_epoch
        falling = (epochs - training.epoch) / max(epochs - wake, 1)
        epsilon = jnp.where(training.epoch < wake, 0.0, self.config.ws_option.epsilon * falling)

        def one_game(key: Array, instance: Instance, state: State) -> SummarisedDecision:
            coin_key, budget_key = jax.random.split(key)
            budget = jnp.where(
                jax.random.bernoulli(coin_key, epsilon),
                jax.random.categorical(budget_key, jnp.log(self._offered(instance, state))),
                self._budget(training.weights, instance, state),
            )
            budget = jnp.minimum(budget, env.most_picks_today(instance, state))
            return SummarisedDecision(jnp.int32(0), budget, summarise(env, instance, state))

        return map_batch(one_game, jax.random.split(key, len(states.day)), instances, states), {}

    def blank_decision(self, instance: Instance) -> SummarisedDecision:
        summary = summarise(self.env, instance, self.env.reset(instance))
        return SummarisedDecision(jnp.int32(0), jnp.int32(0), summary)

    def high_loss(
        self, training: TrainState, source: Instances, weights: Params, targets: Params, key: Array
    ) -> tuple[Array, Metrics]:
        """Regression on Monte Carlo returns."""
        potential = self._potential(training.replay)

        def terms(key: Array) -> Metrics:
            instance, game, day = training.replay.sample_day(key, source)
            state, decision = at((game.states, game.decisions), day)
            unit = self.config.high.reward_unit * self.env.return_scale(instance)
            target = (self._returns(game)[day] - decision.summary @ potential) / unit
            value = self._values(weights, instance, state, decision.budget[None])[0]
            error = unit * abs(value - target)
            return {"value": self.losses.value(value, target), "error/value": error}

        return batch_loss(terms, key, self.config.high.batch)

    def train_high(self, training: TrainState, source: Instances) -> tuple[TrainState, Metrics]:
        training, metrics = super().train_high(training, source)
        weights = self._with_phase(training.high.weights, training.epoch)
        return training.replace(high=training.high.replace(weights=weights)), metrics

    def low_targets(
        self, target: LowLevel, instance: Instance, pick: Pick, next_pick: Pick, key: Array
    ) -> Targets:
        """Its own target is what a pick adds to the day's reward, plus the day's other picks."""
        if self.config.low.target == "credit" or not self.config.ws_option.own_target:
            return super().low_targets(target, instance, pick, next_pick, key)
        env, picks_left = self.env, pick.picks_left - 1
        state, chance = env.pick(instance, pick.state, pick.node), env.draw_chance(key, instance)
        earned_before = env.end_day(instance, pick.state, chance)[1]
        gain = env.end_day(instance, state, chance)[1] - earned_before
        discount = jnp.where(picks_left > 0, self.config.train.discount, 0)
        after = pick.replace(state=state, picks_left=picks_left)
        value = bootstrap(target, instance, gain, discount, after)
        return Targets(pick.node[None], value[None], jnp.ones(1, bool))

    @property
    def _wake_epoch(self) -> int:
        return int(self.config.ws_option.sleep * self.config.train.epochs)

    def _with_phase(self, high: Params, epoch: Array) -> Params:
        """The weights say whether they are awake, so that they play as they did in training."""
        awake = epoch >= self._wake_epoch
        return {"params": high["params"], "phase": {"awake": awake.astype(jnp.float32)}}

    def _budget(self, weights: Weights, instance: Instance, state: State) -> Array:
        offered = self._offered(instance, state)
        values = self._values(weights.high, instance, state, jnp.arange(offered.size))
        best = jnp.where(offered, values, -jnp.inf).argmax()
        return jnp.where(weights.high["phase"]["awake"] > 0, best, self.env.even_budget(state))

    def _values(self, weights: Params, instance: Instance, state: State, budgets: Array) -> Array:
        features = budget_features(budgets, self.env.even_share(state), state.budget_left)
        return self.high_network().bind(weights)(self.env.observe(instance, state), features)

    def _offered(self, instance: Instance, state: State) -> Array:
        """[max_picks + 1] The range of budgets that GoalZero's subgoals span."""
        most = jnp.ceil(self.config.budget.span * self.env.even_share(state))
        return jnp.arange(self.env.max_picks(instance) + 1) <= jnp.minimum(most, state.budget_left)

    def _returns(self, game: Game) -> Array:
        """[T] The Monte Carlo return from each day."""
        zeros = jnp.zeros_like(game.rewards)
        return n_step_returns(game.rewards, zeros, self.env.horizon, self.config.train.discount)

    def _potential(self, replay: Replay) -> Array:
        """[F] A linear fit Φ(s) to the returns, which the Q-network learns relative to.

        It takes out what any budget would earn, and so leaves the network its precision for the
        differences. No potential changes the best choice (Ng, Harada and Russell, 1999).
        """
        summaries = jax.lax.collapse(replay.games.decisions.summary, 0, 2)
        if not self.config.high.shaping:
            return jnp.zeros(summaries.shape[1])
        held = jnp.repeat(jnp.arange(replay.capacity) < replay.added, self.env.horizon)
        return fit_potential(summaries, jax.vmap(self._returns)(replay.games).ravel(), held)


def summarise(env: Env, instance: Instance, state: State) -> Array:
    """[F] What Φ is linear in: the observation's averages, alone and times the time left."""
    graph = env.observe(instance, state)
    averages = jnp.concatenate([jnp.ones(1), graph.globals[0], graph.nodes.mean(axis=0)])
    return jnp.concatenate([averages, averages * env.days_left(state) / env.horizon])


def fit_potential(summaries: Array, returns: Array, counted: Array) -> Array:
    """[F] Ridge regression of returns [M] on summaries [M, F], over the rows that are counted."""
    weighted = jnp.where(counted, summaries.T, 0) / counted.sum()
    gram = weighted @ summaries + _RIDGE * jnp.eye(len(weighted))
    return jnp.linalg.solve(gram, weighted @ returns)
