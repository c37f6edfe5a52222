"""The agent `rollout-search`, which `tuned` chooses for every problem but AIM and SOP."""

import functools
import math
from typing import Any

import jax
import jax.numpy as jnp
import jraph
from jax import Array

from envs.base import Env, Instance, Instances, State
from envs.derived import effect_of_picks
from envs.support.batching import map_batch
from goalzero.core.agent import Metrics, Weights
from goalzero.core.encoder import BUDGET_FEATURES, budget_features
from goalzero.core.layers import IMPOSSIBLE, unit_variance
from goalzero.core.losses import entropy
from goalzero.core.self_play import Worlds
from goalzero.core.training import TrainState
from goalzero.rollout.base import RolloutAgent, SearchTarget
from goalzero.rollout.config import EvenPatientConfig, RolloutSearchConfig
from goalzero.rollout.search import Rollouts, ValueNetwork
from goalzero.rollout.shortcuts import CoarseRollouts
from goalzero.rollout.twins import twin_budgets, with_more_updates


class PolicyValueNetwork(ValueNetwork):
    """Adds a policy over subgoals, and over the budgets of each subgoal."""

    def __call__(self, graph: jraph.GraphsTuple) -> Array:
        latent = super().__call__(graph)
        self.policy_logits(latent)
        self.budget_logits(latent, jnp.int32(0), jnp.zeros((1, BUDGET_FEATURES)))
        return latent

    def budget_logits(self, latent: Array, subgoal: Array, candidates: Array) -> Array:
        """[B] The logits of the budgets whose features are `candidates` [B, F]."""
        goal = unit_variance(self.embed(subgoal))
        return self.budget_head(unit_variance(latent), goal, candidates)[..., 0]


class RolloutSearch(RolloutAgent[RolloutSearchConfig]):
    """A policy network proposes plans, rollouts find the best, and the policy learns to copy it."""

    config_type = RolloutSearchConfig

    def high_network(self) -> PolicyValueNetwork:
        return PolicyValueNetwork(self.config)

    def rollouts(self, weights: Weights, instance: Instance) -> Rollouts:
        env, limit = self.env, self.config.shortcuts_above
        rollouts = super().rollouts(weights, instance)
        nodes = jax.eval_shape(lambda: env.available(instance, env.reset(instance))).size
        if not limit or nodes <= limit:
            return rollouts
        return CoarseRollouts(**vars(rollouts), coarseness=math.ceil(nodes / limit))

    def prior(self, weights: Weights, instance: Instance, state: State) -> Array:
        """The policy, mixed with a fixed prior that keeps every plan within reach."""
        rollouts, mix = self.rollouts(weights, instance), self.config.search.uniform_mix
        subgoal_logits, budget_logits = _policy_logits(rollouts, state, rollouts.encode(state))
        learned = jax.nn.softmax(subgoal_logits)[:, None] * jax.nn.softmax(budget_logits)
        budgets, most = jnp.arange(budget_logits.shape[1]), self.most_picks(instance, state)
        # The fixed prior favours budgets near the even one, and both extremes.
        gaps = jnp.where(
            (budgets == 0) | (budgets == most), 2, budgets - self.env.even_budget(state)
        )
        fixed = jnp.where(budgets <= most, 1 / (1 + gaps**2), 0)
        prior = (1 - mix) * learned + mix * fixed / (fixed.sum() * subgoal_logits.size) + 1e-30
        prior = jnp.where(budgets <= most, prior, 0)
        # A day without picks is the same under every subgoal, so only the last one offers it.
        return prior.at[:, 0].set(0).at[-1, 0].set(prior[:, 0].sum())

    @property
    def trains_on_twins(self) -> bool:
        env, limit = self.env, self.config.twins_below
        if not limit or type(env).instances is Env.instances:  # There is nothing to measure on.
            return False
        return effect_of_picks(env, env.greedy_scores, env.instances) < limit

    @property
    def first_epoch_to_keep(self) -> int:
        """Where picks change little, luck would decide which epoch validates best."""
        return self.config.train.epochs if self.trains_on_twins else 0

    def training_worlds(self, source: Instances, key: Array) -> tuple[Worlds, Array]:
        if self.trains_on_twins:
            return self.twin_worlds(source, key)
        return super().training_worlds(source, key)

    def explore(
        self, training: TrainState, key: Array, instances: Instance, states: State
    ) -> tuple[SearchTarget, Metrics]:
        one_game = functools.partial(self._explore_game, training.weights)
        games = len(states.day)
        targets, metrics = map_batch(one_game, jax.random.split(key, games), instances, states)
        if self.trains_on_twins:
            twin_key = jax.random.fold_in(key, games)  # No game's search has this key.
            budgets = twin_budgets(self.env, twin_key, states, targets.budget)
            targets = targets.replace(budget=budgets)
        return targets, metrics

    def policy_terms(
        self, rollouts: Rollouts, state: State, latent: Array, target: SearchTarget
    ) -> Metrics:
        subgoals, budgets = _policy_logits(rollouts, state, latent)
        budgets = budgets[target.best_subgoal]
        subgoal_loss = self.losses.policy(
            subgoals, jax.nn.one_hot(target.best_subgoal, subgoals.size)
        )
        budget_loss = self.losses.policy(budgets, jax.nn.one_hot(target.best_budget, budgets.size))
        return {
            "policy": subgoal_loss + budget_loss,
            "policy/entropy": entropy(subgoals) + entropy(budgets),
        }

    def _settings(self, level: str) -> Any:
        if level == "high" and self.trains_on_twins:
            return with_more_updates(self.config.high)
        return super()._settings(level)

    def _explore_game(
        self, weights: Weights, key: Array, instance: Instance, state: State
    ) -> tuple[SearchTarget, Metrics]:
        """An exploratory day plays a plan that survived a round, as such plans decide a search."""
        search_key, coin_key, survivor_key = jax.random.split(key, 3)
        search, picks = self._search(weights, search_key, instance, state, explore=True)
        visits, best = search.visits, search.chosen
        fewest = visits.min(where=visits > 0, initial=visits.max())
        survivors = (visits > fewest) | (visits == visits.max())
        survivor = jax.random.categorical(survivor_key, jnp.where(survivors, 0, -jnp.inf))
        is_exploratory = jax.random.bernoulli(coin_key, self.config.search.exploration)
        played = jnp.where(is_exploratory, survivor, best)
        target = SearchTarget(
            subgoal=search.subgoals[played],
            budget=search.budgets[played],
            best_subgoal=search.subgoals[best],
            best_budget=search.budgets[best],
            best_afterstate=self.env.pick_all(instance, state, picks[best]),
        )
        visit_shares = visits / jnp.maximum(visits.sum(), 1)
        uses = jax.nn.one_hot(target.subgoal, self.config.high.subgoals)
        metrics = {f"subgoal/use_{index:02}": use for index, use in enumerate(uses)}
        return target, metrics | {"search/entropy": jax.scipy.special.entr(visit_shares).sum()}


class EvenPatient(RolloutSearch):
    """The control for `rollout-search`: its low level under even budgets, with no search.

    It still learns the value of its own schedule, since a patient low level needs that.
    """

    config_type = EvenPatientConfig

    def act(self, weights: Weights, key: Array, instance: Instance, state: State) -> Array:
        return self.act_evenly(weights, key, instance, state)

    def _explore_game(
        self, weights: Weights, key: Array, instance: Instance, state: State
    ) -> tuple[SearchTarget, Metrics]:
        plan = self.even_subgoal(), self.env.even_budget(state)
        afterstate = self.rollouts(weights, instance).afterstate(state, *plan)
        return SearchTarget(*plan, *plan, afterstate), {}


def _policy_logits(rollouts: Rollouts, state: State, latent: Array) -> tuple[Array, Array]:
    """The logits of the subgoals, and of each one's budgets [subgoals, max_picks + 1]."""
    env, network = rollouts.env, rollouts.network
    budgets = jnp.arange(env.max_picks(rollouts.instance) + 1)
    features = budget_features(budgets, env.even_share(state), state.budget_left)
    subgoals = jnp.arange(rollouts.config.high.subgoals)
    logits = jax.vmap(lambda subgoal: network.budget_logits(latent, subgoal, features))(subgoals)
    logits = jnp.where(budgets <= state.budget_left, logits, IMPOSSIBLE)
    return network.policy_logits(latent), logits
