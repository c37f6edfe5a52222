"""What our two agents share: search by rollouts from a prior, and the value that judges them."""

import abc
import dataclasses
from typing import Any, TypeVar

import jax
import jax.numpy as jnp
from jax import Array

from envs.base import Instance, Instances, State
from goalzero.core.agent import Metrics, Search, Weights
from goalzero.core.hierarchical import HierarchicalAgent
from goalzero.core.layers import Params
from goalzero.core.low_level import LowLevel
from goalzero.core.replay import Decision, Game, at
from goalzero.core.self_play import Worlds
from goalzero.core.training import TrainState, weighted_sum
from goalzero.rollout.config import RolloutConfig
from goalzero.rollout.patience import patience_loss
from goalzero.rollout.search import Rollouts, ValueNetwork
from goalzero.rollout.twins import DIFFERENCE_WEIGHT, sample_twins

ConfigT = TypeVar("ConfigT", bound=RolloutConfig)


class SearchTarget(Decision):
    """The plan that self-play took, and the agent's best plan, from which the networks learn."""

    best_subgoal: Array
    best_budget: Array
    best_afterstate: State


class RolloutAgent(HierarchicalAgent[ConfigT]):
    """A subclass defines its prior over plans, and how it explores."""

    @abc.abstractmethod
    def prior(self, weights: Any, instance: Instance, state: State) -> Array:
        """[subgoals, max_picks + 1] The probability of each plan before the search."""

    def high_network(self) -> Any:
        return ValueNetwork(self.config)

    def rollouts(self, weights: Weights, instance: Instance) -> Rollouts:
        network = self.high_network().bind(weights.high)
        return Rollouts(self.env, self.config, network, self.low_level(weights), instance)

    # Playing.

    def search(self, weights: Weights, key: Array, instance: Instance, state: State) -> Search:
        return self._search(weights, key, instance, state)[0]

    def act(self, weights: Weights, key: Array, instance: Instance, state: State) -> Array:
        """The search has already made the picks of the plan that it chose."""
        search, picks = self._search(weights, key, instance, state)
        return picks[search.chosen]

    def low_level(self, weights: Weights) -> LowLevel:
        low_level = super().low_level(weights)
        if self.config.high.differ_in != "opening":
            return low_level
        # Subgoals that differ only in their first pick share one embedding, and so one policy.
        return dataclasses.replace(
            low_level, embed=lambda z: low_level.embed(jnp.zeros_like(z)), opens_by_rank=True
        )

    def even_subgoal(self) -> Array:
        """The most patient subgoal, or the one that opens with the best pick."""
        return jnp.int32(self.config.high.subgoals - 1 if self.config.learns_patience else 0)

    def most_picks(self, instance: Instance, state: State) -> Array:
        return jnp.minimum(self.env.most_picks_today(instance, state), state.budget_left)

    # Learning.

    def twin_worlds(self, source: Instances, key: Array) -> tuple[Worlds, Array]:
        """Training worlds, each of which is played by two neighbouring games."""
        worlds, play_key = super().training_worlds(source, key)
        return at(worlds, jnp.arange(self.config.train.games) // 2), play_key

    def blank_decision(self, instance: Instance) -> Decision:
        zero = jnp.int32(0)
        return SearchTarget(zero, zero, zero, zero, self.env.reset(instance))

    @property
    def high_target_rate(self) -> float:
        return self.config.high.target_rate

    @property
    def trains_on_twins(self) -> bool:
        """Whether the value learns as `twins.py` describes."""
        return False

    def high_loss(
        self, training: TrainState, source: Instances, weights: Params, targets: Params, key: Array
    ) -> tuple[Array, Metrics]:
        config = self._settings("high")

        def judge(game: Game, day: Array, key: Array) -> tuple[Array, Array, Metrics]:
            """The value of a day's state, its target, and the terms of the loss."""
            instance = source.draw(game.instance_key)
            state, decision = at((game.states, game.decisions), day)
            online = self.rollouts(training.weights.replace(high=weights), instance)
            target = self.rollouts(training.weights.replace(high=targets), instance)
            # These rollouts are new, since those that chose the plan would overrate it.
            keys = jax.random.split(key, config.target_rollouts)
            returns = jax.vmap(target.sampled_return, (None, 0))(decision.best_afterstate, keys)
            latent = online.encode(state)
            value, wanted = online.network.value(latent), returns.mean()
            terms = self.policy_terms(online, state, latent, decision) | {
                "value": self.losses.value(value, wanted),
                "error/value": online.unit * jnp.abs(value - wanted),
            }
            return value, wanted, terms

        def of_one_game(key: Array) -> Metrics:
            day_key, rollout_key = jax.random.split(key)
            _, game, day = training.replay.sample_day(day_key, source)
            return judge(game, day, rollout_key)[2]

        def of_twins(key: Array) -> Metrics:
            day_key, rollout_key = jax.random.split(key)
            games, day = sample_twins(training.replay, day_key)
            values, wanted, terms = jax.vmap(judge, (0, None, None))(games, day, rollout_key)
            difference = self.losses.value(values[0] - values[1], wanted[0] - wanted[1])
            return terms | {"difference": difference}

        if self.trains_on_twins:
            terms = jax.vmap(of_twins)(jax.random.split(key, config.batch // 2))
        else:
            terms = jax.vmap(of_one_game)(jax.random.split(key, config.batch))
        mean, weight = jax.tree.map(jnp.mean, terms), config.value_weight
        return weighted_sum(mean, {"value": weight, "difference": DIFFERENCE_WEIGHT * weight}), mean

    def policy_terms(
        self, rollouts: Rollouts, state: State, latent: Array, target: SearchTarget
    ) -> Metrics:
        """The losses of the prior, if a network learns it."""
        return {}

    def low_loss(
        self, training: TrainState, source: Instances, weights: Params, targets: Params, key: Array
    ) -> tuple[Array, Metrics]:
        if not self.config.learns_patience:
            return super().low_loss(training, source, weights, targets, key)
        target_weights = training.weights.replace(high=training.high.target_weights, low=targets)

        def loss(key: Array) -> Array:
            keys = jax.random.split(key, 4)
            instance, game, day = training.replay.sample_day(keys[0], source)
            online = self.rollouts(target_weights.replace(low=weights), instance)
            target = self.rollouts(target_weights, instance)
            return patience_loss(
                online, target, self.losses.pick, game, day, keys[1:], not self.trains_on_twins
            )

        mean = jax.vmap(loss)(jax.random.split(key, self.config.low.batch)).mean()
        return mean, {"pick": mean}

    def _search(
        self, weights: Weights, key: Array, instance: Instance, state: State, explore: bool = False
    ) -> tuple[Search, Array]:
        prior = self.prior(weights, instance, state)
        return self.rollouts(weights, instance).search(key, state, prior, explore)
