"""The one low level, under a high level that each hierarchical agent supplies."""

import abc
import functools
from typing import Any, ClassVar, TypeVar

import flax.linen as nn
import jax
import jax.numpy as jnp
from jax import Array

from envs.base import Instance, Instances, Policy, State
from envs.support.batching import map_batch
from envs.support.precision import matmul_precision
from goalzero.core.agent import Metrics, Weights
from goalzero.core.config import HierarchicalConfig
from goalzero.core.layers import Params
from goalzero.core.losses import Losses
from goalzero.core.low_level import LowLevel, PickValues
from goalzero.core.low_targets import Targets, bellman_targets, credit_targets
from goalzero.core.replay import Decision, Game, Pick, Replay, recall_pick, sample_pick_index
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

    def act_evenly(self, weights: Weights, key: Array, instance: Instance, state: State) -> Array:
        budget = self.env.even_budget(state)
        return self.low_level(weights).picks(instance, state, self.even_subgoal(), budget)

    def even_policy(self, weights: Weights) -> Policy:
        """The low level alone, under even budgets. It shows what the high level adds."""
        return matmul_precision()(functools.partial(self.act_evenly, weights))

    # Self-play.

    def blank_decision(self, instance: Instance) -> Decision:
        """A decision of the type and the shapes that `explore` gives for each game."""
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
            functools.partial(self.explore, training),
            self.low_level(training.weights),
            *self.training_worlds(source, EpochKeys.of(training).play),
            epsilon=self.config.low.epsilon_in(training.epoch),
            discount=self.config.train.discount,
        )

    def collect(self, training: TrainState, source: Instances) -> tuple[TrainState, Metrics]:
        games, metrics = self.play_games(training, source)
        return training.replace(replay=training.replay.add(games)), metrics

    # The low level.

    def low_network(self) -> nn.Module:
        return PickValues(self.config.low)

    def low_level(self, weights: Weights) -> LowLevel:
        network = self.low_network().bind(weights.low)
        return LowLevel(self.env, self.config.low, network, functools.partial(self.embed, weights))

    def train_low(self, training: TrainState, source: Instances) -> tuple[TrainState, Metrics]:
        if not self.config.low.learned:
            return end_epoch(training, {})
        return super().train_low(training, source)

    def low_loss(
        self, training: TrainState, source: Instances, weights: Params, targets: Params, key: Array
    ) -> tuple[Array, Metrics]:
        """Eq. 3, on a batch of picks from the latest games."""
        env, config, replay = self.env, self.config.low, training.replay
        online = self.low_level(training.weights.replace(low=weights))
        target = self.low_level(training.weights.replace(low=targets))
        latest_games = max(config.replay_picks // replay.games.picks.shape[1], 1)

        def sample(key: Array) -> tuple[Instance, Pick, Targets]:
            game_key, pick_key, target_key = jax.random.split(key, 3)
            game = replay.sample_game(game_key, latest_games)
            instance = source.draw(game.instance_key)
            index = sample_pick_index(pick_key, game)
            pick, next_pick = (recall_pick(env, instance, game, i) for i in (index, index + 1))
            return instance, pick, self.low_targets(target, instance, pick, next_pick, target_key)

        def loss(instance: Instance, pick: Pick, wanted: Targets) -> Array:
            nodes, valid = wanted.nodes, wanted.valid & pick.made
            values = online.values(instance, pick.state, pick.subgoal, pick.picks_left, nodes)
            return self.losses.pick(values, wanted.values, valid, config.level_weight)

        mean = map_batch(loss, *map_batch(sample, jax.random.split(key, config.batch))).mean()
        return mean, {"pick": mean}

    def low_targets(
        self, target: LowLevel, instance: Instance, pick: Pick, next_pick: Pick, key: Array
    ) -> Targets:
        discount = self.config.train.discount
        if self.config.low.target == "credit":
            return credit_targets(target, discount, instance, pick, key)
        return bellman_targets(target, discount, instance, pick, next_pick)
