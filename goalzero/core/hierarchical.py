"""The one low level, under a high level that each hierarchical agent supplies."""

import abc
import functools
from typing import Any, ClassVar, TypeVar

import flax.linen as nn
import jax
import jax.numpy as jnp
from jax import Array

from envs.base import Instance, Instances, Policy, State
from envs.support.precision import matmul_precision
from goalzero.core.agent import Metrics, Weights
from goalzero.core.config import HierarchicalConfig
from goalzero.core.layers import Params
from goalzero.core.losses import Losses
from goalzero.core.low_level import EpsilonGreedy, LowLevel, PickValues
from goalzero.core.low_loss import Targets, bellman_targets, credit_targets, low_loss
from goalzero.core.replay import Decision, Game, Pick, Replay
from goalzero.core.self_play import Worlds, blank_game, draw_worlds, self_play
from goalzero.core.training import EpochKeys, ReplayAgent, TrainState, end_epoch

ConfigT = TypeVar("ConfigT", bound=HierarchicalConfig)


class HierarchicalAgent(ReplayAgent[ConfigT]):
    """Each day its high level decides on a subgoal and a budget, and the low level picks.

    A user's variant is a subclass of one such agent. It may set `losses`, and override
    `high_network`, `low_network`, `high_loss` and `low_loss`.
    """

    losses: ClassVar[Losses] = Losses()

    # The high level, which each agent defines.

    @abc.abstractmethod
    def high_network(self) -> Any:
        """A Flax module whose `__call__(graph)` makes all its weights."""

    @abc.abstractmethod
    def decide(self, weights: Weights, key: Array, instance: Instance, state: State) -> Decision:
        """Today's subgoal and budget, without exploration."""

    @abc.abstractmethod
    def explore(
        self, training: TrainState, key: Array, instances: Instance, states: State
    ) -> tuple[Decision, Metrics]:
        """Today's decisions in all the games of self-play."""

    def even_subgoal(self) -> Array:
        """The subgoal that suits an even budget."""
        return jnp.int32(0)

    def embed(self, weights: Weights, subgoal: Array) -> Array:
        """What the low level is told of a subgoal."""
        return self.high_network().bind(weights.high).embed(subgoal)

    # Playing.

    def init_weights(self, key: Array, instance: Instance) -> Weights:
        high_key, low_key = jax.random.split(key)
        graph = self.env.observe(instance, self.env.reset(instance))
        weights = Weights(high=self.high_network().init(high_key, graph), low=None)
        embedding = self.embed(weights, jnp.int32(0))
        return weights.replace(low=self.low_network().init(low_key, graph, embedding, jnp.int32(1)))

    def act(self, weights: Weights, key: Array, instance: Instance, state: State) -> Array:
        return self.execute(weights, instance, state, self.decide(weights, key, instance, state))

    def execute(
        self,
        weights: Weights,
        instance: Instance,
        state: State,
        decision: Decision,
        exploration: EpsilonGreedy | None = None,
    ) -> Array:
        """[max_picks] The low level's picks under a decision."""
        low_level = self.low_level(weights)
        return low_level.picks(instance, state, decision.subgoal, decision.budget, exploration)

    def even_decision(self, state: State) -> Decision:
        return Decision(self.even_subgoal(), self.env.even_budget(state))

    def even_policy(self, weights: Weights) -> Policy:
        """The low level alone, under even budgets. It shows what the high level adds."""

        @matmul_precision()
        def policy(key: Array, instance: Instance, state: State) -> Array:
            return self.execute(weights, instance, state, self.even_decision(state))

        return policy

    # Self-play.

    def blank_decision(self, instance: Instance) -> Decision:
        """One of the type and shapes that `explore` gives for each game."""
        return Decision(jnp.int32(0), jnp.int32(0))

    def empty_replay(self, key: Array, instance: Instance) -> Replay:
        game = jax.eval_shape(
            lambda: blank_game(self.env, key, instance, self.blank_decision(instance))
        )
        return Replay.empty(game, self.config.train.replay_games)

    def training_worlds(self, source: Instances, key: Array) -> tuple[Worlds, Array]:
        return draw_worlds(self.env, source, key, self.config.train.games)

    def play_games(self, training: TrainState, source: Instances) -> tuple[Game, Metrics]:
        return self_play(
            self.env,
            functools.partial(self.explore, training),
            functools.partial(self.execute, training.weights),
            *self.training_worlds(source, EpochKeys.of(training).play),
            epsilon=self.config.low.epsilon_in(training.epoch),
            discount=self.config.train.discount,
        )

    def collect(self, training: TrainState, source: Instances) -> tuple[TrainState, Metrics]:
        """The phase that plays an epoch's games, and adds them to the replay."""
        games, metrics = self.play_games(training, source)
        return training.replace(replay=training.replay.add(games)), metrics

    # The low level.

    def low_network(self) -> nn.Module:
        return PickValues(self.config.low)

    def low_level(self, weights: Weights) -> LowLevel:
        network = self.low_network().bind(weights.low)
        return LowLevel(self.env, self.config.low, network, functools.partial(self.embed, weights))

    def train_low(self, training: TrainState, source: Instances) -> tuple[TrainState, Metrics]:
        """The phase that updates the low level, and ends the epoch."""
        if not self.config.low.learned:
            return end_epoch(training, {})
        loss = functools.partial(self.low_loss, training, source)
        return end_epoch(*self.update_low(training, loss, self.config.low))

    def low_loss(
        self, training: TrainState, source: Instances, weights: Params, targets: Params, key: Array
    ) -> tuple[Array, Metrics]:
        """One update's loss and its terms, from the level's weights and its target weights."""
        online = self.low_level(training.weights.replace(low=weights))
        target = self.low_level(training.weights.replace(low=targets))
        make_targets = functools.partial(self.low_targets, target)
        loss = low_loss(online, make_targets, self.losses.pick, training.replay, source, key)
        return loss, {"pick": loss}

    def low_targets(
        self, target: LowLevel, instance: Instance, pick: Pick, next_pick: Pick, key: Array
    ) -> Targets:
        discount = self.config.train.discount
        if self.config.low.target == "credit":
            return credit_targets(target, discount, instance, pick, key)
        return bellman_targets(target, discount, instance, pick, next_pick)
