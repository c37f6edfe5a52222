"""What our two agents share: search by rollouts from a prior, and the value that judges them."""

import abc
import functools
from typing import Any, TypeVar

import jax
import jax.numpy as jnp
from jax import Array

from envs.base import Instance, Instances, State
from goalzero.core.agent import Metrics, Search, Weights
from goalzero.core.hierarchical import HierarchicalAgent
from goalzero.core.layers import Params
from goalzero.core.low_level import EpsilonGreedy
from goalzero.core.replay import Decision, Game, at
from goalzero.core.training import TrainState, weighted_sum
from goalzero.rollout.config import RolloutConfig
from goalzero.rollout.networks import ValueNetwork
from goalzero.rollout.patience import patience_loss
from goalzero.rollout.search import Rollouts

ConfigT = TypeVar("ConfigT", bound=RolloutConfig)


class SearchTarget(Decision):
    """The plan that self-play took, and the agent's best plan, from which the networks learn."""

    best_subgoal: Array
    best_budget: Array
    best_afterstate: State


class RolloutAgent(HierarchicalAgent[ConfigT]):
    """An agent says where its prior over plans comes from, and how it explores."""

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

    def decide(self, weights: Weights, key: Array, instance: Instance, state: State) -> Decision:
        search = self.search(weights, key, instance, state)
        return Decision(search.subgoals[search.chosen], search.budgets[search.chosen])

    def act(self, weights: Weights, key: Array, instance: Instance, state: State) -> Array:
        """The search has already made the picks of the plan that it chose."""
        search, picks = self._search(weights, key, instance, state)
        return picks[search.chosen]

    def execute(
        self,
        weights: Weights,
        instance: Instance,
        state: State,
        decision: Decision,
        exploration: EpsilonGreedy | None = None,
    ) -> Array:
        rollouts = self.rollouts(weights, instance)
        return rollouts.picks(state, decision.subgoal, decision.budget, exploration)

    def embed(self, weights: Weights, subgoal: Array) -> Array:
        # Subgoals that differ only in their first pick share one low-level policy.
        shared = self.config.high.differ_in == "opening"
        return super().embed(weights, jnp.zeros_like(subgoal) if shared else subgoal)

    def even_subgoal(self) -> Array:
        """The most patient subgoal, or the one that opens with the best pick."""
        return jnp.int32(self.config.high.subgoals - 1 if self.config.learns_patience else 0)

    def most_picks(self, instance: Instance, state: State) -> Array:
        return jnp.minimum(self.env.most_picks_today(instance, state), state.budget_left)

    # Learning.

    def blank_decision(self, instance: Instance) -> Decision:
        zero = jnp.int32(0)
        return SearchTarget(zero, zero, zero, zero, self.env.reset(instance))

    def train_high(self, training: TrainState, source: Instances) -> tuple[TrainState, Metrics]:
        loss = functools.partial(self.high_loss, training, source)
        return self.update_high(training, loss, self.config.high, self.config.high.target_rate)

    def high_loss(
        self, training: TrainState, source: Instances, weights: Params, targets: Params, key: Array
    ) -> tuple[Array, Metrics]:
        """One update's loss and its terms, from the level's weights and its target weights."""
        config = self.config.high

        def terms(key: Array) -> Metrics:
            day_key, rollout_key = jax.random.split(key)
            instance, game, day = _sample_day(training, source, day_key)
            state, decision = at((game.states, game.decisions), day)
            online = self.rollouts(training.weights.replace(high=weights), instance)
            target = self.rollouts(training.weights.replace(high=targets), instance)
            # These rollouts are new, since those that chose the plan would overrate it.
            keys = jax.random.split(rollout_key, config.target_rollouts)
            returns = jax.vmap(target.sampled_return, (None, 0))(decision.best_afterstate, keys)
            latent = online.encode(state)
            value = online.network.value(latent)
            return self.policy_terms(online, state, latent, decision) | {
                "value": self.losses.value(value, returns.mean()),
                "error/value": online.unit * jnp.abs(value - returns.mean()),
            }

        mean = jax.tree.map(jnp.mean, jax.vmap(terms)(jax.random.split(key, config.batch)))
        return weighted_sum(mean, {"value": config.value_weight}), mean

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
            instance, game, day = _sample_day(training, source, keys[0])
            online = self.rollouts(target_weights.replace(low=weights), instance)
            target = self.rollouts(target_weights, instance)
            return patience_loss(online, target, self.losses.pick, game, day, keys[1:])

        mean = jax.vmap(loss)(jax.random.split(key, self.config.low.batch)).mean()
        return mean, {"pick": mean}

    def _search(
        self, weights: Weights, key: Array, instance: Instance, state: State, explore: bool = False
    ) -> tuple[Search, Array]:
        prior = self.prior(weights, instance, state)
        return self.rollouts(weights, instance).search(key, state, prior, explore)


def _sample_day(
    training: TrainState, source: Instances, key: Array
) -> tuple[Instance, Game, Array]:
    game_key, day_key = jax.random.split(key)
    game = training.replay.sample_game(game_key)
    day = jax.random.randint(day_key, (), 0, game.durations.size)
    return source.draw(game.instance_key), game, day
