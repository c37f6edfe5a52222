"""GoalZero as pure functions of one seed (Algorithm 1)."""

import functools
from typing import Any, ClassVar

import jax
import jax.numpy as jnp
from jax import Array

from envs.base import Policy
from envs.instances import Instances
from goalzero.acting import Weights, decide, execute
from goalzero.high_loss import high_loss
from goalzero.losses import n_step_returns
from goalzero.low_loss import low_loss
from goalzero.networks.low_level import PickValues
from goalzero.networks.world_model import WorldModel
from goalzero.replay import Decision, Replay
from goalzero.self_play import blank_game, decide_exploring, self_play
from goalzero.shaping import Shaping, summarise
from goalzero.training import EpochKeys, Metrics, Phase, ReplayAgent, TrainState, end_epoch


class GoalZero(ReplayAgent):
    """Also its variants and its control, which are configs. WS-option replaces its high level."""

    names: ClassVar[tuple[str, ...]] = ("goalzero", "even-learned")

    def init_weights(self, key: Array, instance: Any) -> Weights:
        high_key, low_key = jax.random.split(key)
        graph = self.env.observe(instance, self.env.reset(instance))
        embedding = jnp.zeros(self.config.high.subgoal_size)
        return Weights(
            high=self._high_network().init(high_key, graph),
            low=PickValues(self.config.low).init(low_key, graph, embedding, jnp.int32(1)),
        )

    def policy(self, weights: Weights) -> Policy:
        def policy(key: Array, instance: Any, state: Any) -> Array:
            subgoal, budget = self._decide(weights, key, instance, state)
            return execute(self.env, self.config, weights, instance, state, subgoal, budget)

        return policy

    @property
    def phases(self) -> list[Phase]:
        return [self._play, *[self._train_high] * self.config.has_high_level, self._train_low]

    # The high level.

    def _high_network(self) -> Any:
        return WorldModel(self.config)

    def _decide(
        self, weights: Weights, key: Array, instance: Any, state: Any
    ) -> tuple[Array, Array]:
        return decide(self.env, self.config, weights, key, instance, state)

    def _decide_exploring(
        self, state: TrainState, key: Array, instances: Any, mornings: Any
    ) -> tuple[Decision, Metrics]:
        return decide_exploring(self.env, self.config, state, key, instances, mornings)

    def _high_loss(
        self, state: TrainState, source: Instances, weights: Any, targets: Any, key: Array
    ) -> tuple[Array, Metrics]:
        return high_loss(self.env, self.config, state, source, weights, targets, key)

    # The phases.

    def _play(self, state: TrainState, source: Instances) -> tuple[TrainState, Metrics]:
        key, decide_all = EpochKeys.of(state).play, functools.partial(self._decide_exploring, state)
        games, metrics = self_play(
            self.env, self.config, state.weights, decide_all, source, key, state.epoch
        )
        replay = state.replay.add(games)
        return state.replace(replay=replay, shaping=self._refit(state.shaping, replay)), metrics

    def _train_high(self, state: TrainState, source: Instances) -> tuple[TrainState, Metrics]:
        return self._minimise(state, "high", functools.partial(self._high_loss, state, source))

    def _train_low(self, state: TrainState, source: Instances) -> tuple[TrainState, Metrics]:
        def loss(weights: Any, targets: Any, key: Array) -> tuple[Array, Metrics]:
            both = state.weights.replace(low=weights)
            value = low_loss(self.env, self.config, both, targets, state.replay, source, key)
            return value, {"pick": value}

        return end_epoch(*self._minimise(state, "low", loss))

    def _empty_replay(self, key: Array, instance: Any) -> Replay:
        game = jax.eval_shape(lambda: blank_game(self.env, self.config, key, instance))
        return Replay.empty(game, self.config.train.replay_games)

    def _first_shaping(self, instance: Any) -> Shaping:
        summary = summarise(self.env, instance, self.env.reset(instance))
        unit = self.config.high.reward_unit * self.env.return_scale(instance)
        return Shaping(jnp.zeros_like(summary), jnp.float32(unit))

    def _refit(self, shaping: Shaping, replay: Replay) -> Shaping:
        """Fits the potential to the returns of all the games held."""
        if not (self.config.high.shaping and self.config.has_high_level):
            return shaping
        days, decisions = self.env.horizon, replay.games.decisions
        returns = jax.vmap(n_step_returns, (0, 0, 0, None, None))(
            replay.games.rewards,
            decisions.value,
            decisions.detour,
            days,
            self.config.train.discount,
        )
        held = jnp.repeat(jnp.arange(replay.capacity) < replay.added, days)
        return shaping.fit(decisions.summary.reshape(held.size, -1), returns.ravel(), held)
