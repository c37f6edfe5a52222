"""The paper's variant F: GoalZero without a model and without search."""

import functools
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array

from envs.base import Instance, Instances, State
from envs.support.batching import map_batch, map_keys
from goalzero.baselines.config import SubgoalDqnConfig
from goalzero.core.agent import Metrics, Search, Weights
from goalzero.core.layers import Params
from goalzero.core.replay import Decision, at
from goalzero.core.training import TrainState, weighted_sum
from goalzero.paper import budget
from goalzero.paper.agent import GoalZero
from goalzero.paper.high_loss import BudgetLoss
from goalzero.paper.world_model import BudgetActorCritic


class ValuedDecision(Decision):
    value: Array  # The best subgoal's value, in the problem's units.


class SubgoalDqn(GoalZero):
    """The budget critic V(s, z) learns by Q-learning, and subgoals are ε-greedy on it."""

    config_type = SubgoalDqnConfig

    def high_network(self) -> Any:
        return BudgetActorCritic(self.config)

    def search(self, weights: Weights, key: Array, instance: Instance, state: State) -> Search:
        """The critic's value of each subgoal. Nothing is visited, and there is no prior."""
        env, model = self.env, self.high_network().bind(weights.high)
        latent, subgoals = model.encode(env.observe(instance, state)), self._subgoals
        values, budget_key = model.critic(latent, subgoals), jax.random.split(key)[1]
        return Search(
            subgoals=subgoals,
            priors=jnp.full(subgoals.shape, 1 / subgoals.size),
            visits=jnp.zeros_like(subgoals),
            values=values * self._return_unit(instance),
            budgets=budget.evaluation_budgets(env, model, budget_key, instance, state, latent),
            chosen=values.argmax(),
        )

    def explore(
        self, training: TrainState, key: Array, instances: Instance, states: State
    ) -> tuple[Any, Metrics]:
        env, model = self.env, self.high_network().bind(training.weights.high)
        subgoal_key, _, _, budget_key = jax.random.split(key, 4)
        latents = map_batch(lambda *game: model.encode(env.observe(*game)), instances, states)
        values = model.critic(latents[:, None], self._subgoals)
        epsilon, count = self.config.low.epsilon_in(training.epoch), self.config.high.subgoals
        policy = (1 - epsilon) * jax.nn.one_hot(values.argmax(axis=1), count) + epsilon / count
        subgoals = jax.random.categorical(subgoal_key, jnp.log(policy))
        draw = functools.partial(budget.training_budgets, env, model, training.epoch)
        keys = jax.random.split(budget_key, len(latents))
        budgets = jax.vmap(draw)(keys, instances, states, latents, subgoals[:, None])[:, 0]
        unit = self._return_unit(at(instances, 0))
        return ValuedDecision(subgoals, budgets, unit * values.max(axis=1)), {}

    def blank_decision(self, instance: Instance) -> Any:
        return ValuedDecision(jnp.int32(0), jnp.int32(0), jnp.float32(0))

    def high_loss(
        self, training: TrainState, source: Instances, weights: Params, targets: Params, key: Array
    ) -> tuple[Array, Metrics]:
        """Q-learning on the whole replay, and GoalZero's budget actor on the latest games."""
        config, network = self.config, self.high_network()
        loss = BudgetLoss(self.env, network, self.losses, training, source)
        model, target = network.bind(weights), network.bind(targets)

        def critic_loss(key: Array) -> Array:
            days = loss.sample_days(key, 2)
            next_latent = loss.encode(target, days.instance, at(days.states, 1))
            next_values = target.critic(next_latent, self._subgoals)
            next_value = jnp.where(days.inside[1], next_values.max(), 0)
            latent = loss.encode(model, days.instance, at(days.states, 0))
            value = model.critic(latent, days.decisions.subgoal[0])
            return self.losses.value(value, days.rewards[0] + config.train.discount * next_value)

        def actor_loss(key: Array) -> Array:
            day = loss.sample_days(key, 1, config.train.games)
            latent = loss.encode(model, day.instance, at(day.states, 0))
            latent = jax.lax.stop_gradient(latent) if config.budget.apart else latent
            return loss.budget_terms(model, target, day, latent)["actor"]

        critic_key, actor_key = jax.random.split(key)
        terms = {
            "critic": map_keys(critic_loss, critic_key, config.high.batch).mean(),
            "actor": map_keys(actor_loss, actor_key, config.budget.batch).mean(),
        }
        return weighted_sum(terms, {"actor": loss.actor_weight}), terms

    @property
    def _subgoals(self) -> Array:
        return jnp.arange(self.config.high.subgoals)
