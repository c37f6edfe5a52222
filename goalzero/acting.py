"""How the agent plays: search chooses a subgoal, the budget head sizes it, the Q-net picks."""

from typing import Any

import jax
import jax.numpy as jnp
from flax import struct
from jax import Array

from envs.base import Env, Policy
from envs.batching import map_batch
from envs.episodes import pick_greedily
from goalzero import budgets, schedules
from goalzero.config import AgentConfig
from goalzero.networks.low_level import PickValues
from goalzero.networks.world_model import WorldModel
from goalzero.search import search

_IMPOSSIBLE = -1e30  # a logit; finite, so that entropies and their gradients are too


class Weights(struct.PyTreeNode):
    """All that playing needs. One set serves any N, T and K."""

    high: Any
    low: Any


def encode_states(env: Env, model: WorldModel, instances: Any, states: Any) -> Array:
    """[B, latent]"""
    return map_batch(lambda *pair: model.encode(env.observe(*pair)), instances, states)


def budget_logits(
    env: Env, model: WorldModel, instance: Any, state: Any, latent: Array, subgoal: Array
) -> Array:
    """[max_picks + 1] Eq. 2, masked to the budget left."""
    config = model.config
    candidates = jnp.arange(env.max_picks(instance) + 1)
    share = env.even_share(state)
    features = budgets.budget_features(candidates, share, state.budget_left)
    prior = budgets.log_prior(config.budget, config.high.subgoals, subgoal, candidates, share)
    logits = prior + model.budget_shift(latent, subgoal, features)
    return jnp.where(candidates <= state.budget_left, logits, _IMPOSSIBLE)


def even_choice(env: Env, config: AgentConfig, state: Any) -> tuple[Array, Array]:
    """The subgoal and the budget of the control, which has no high level."""
    return budgets.even_subgoal(config.budget, config.high.subgoals), schedules.average(env, state)


def execute(
    env: Env,
    config: AgentConfig,
    weights: Weights,
    instance: Any,
    state: Any,
    subgoal: Array,
    budget: Array,
    exploration: tuple[Array, Array] | None = None,
) -> Array:
    """[max_picks] The low level's picks for one day: greedy, or ε-greedy given (key, ε)."""
    embedding = WorldModel(config).bind(weights.high).embed(subgoal)

    def score(now: Any, picks_left: Array) -> Array:
        graph = env.observe(instance, now)
        values = PickValues(config.low).bind(weights.low)(graph, embedding, picks_left)
        if exploration is None:
            return values
        key, epsilon = exploration
        noise = jax.random.uniform(jax.random.fold_in(key, picks_left), (values.size + 1,))
        return jnp.where(noise[-1] < epsilon, noise[:-1], values)

    return pick_greedily(env, instance, state, budget, score)[1]


def decide(
    env: Env, config: AgentConfig, weights: Weights, key: Array, instance: Any, state: Any
) -> tuple[Array, Array]:
    """Today's subgoal and budget, without exploration."""
    if not config.has_high_level:
        return even_choice(env, config, state)
    search_key, budget_key = jax.random.split(key)
    model = WorldModel(config).bind(weights.high)
    latent = model.encode(env.observe(instance, state))
    subgoal = search(
        config.search,
        model,
        search_key,
        latent[None],
        env.days_left(state)[None],
        discount=config.train.discount,
        max_depth=env.horizon,
    ).subgoal[0]
    logits = budget_logits(env, model, instance, state, latent, subgoal)
    if config.budget.sample_in_evaluation:
        return subgoal, jax.random.categorical(budget_key, logits)
    return subgoal, jnp.argmax(logits)


def make_policy(env: Env, config: AgentConfig, weights: Weights) -> Policy:
    """The agent as it is evaluated: no root noise, the search's best subgoal, greedy picks."""

    def policy(key: Array, instance: Any, state: Any) -> Array:
        subgoal, budget = decide(env, config, weights, key, instance, state)
        return execute(env, config, weights, instance, state, subgoal, budget)

    return policy
