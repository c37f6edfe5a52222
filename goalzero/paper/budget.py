"""The budget policy b_ψ(· | h, z) of Eq. 2, and the prior that ties it to the subgoal."""

import jax
import jax.numpy as jnp
from jax import Array

from envs.base import Env, Instance, State
from goalzero.core.encoder import budget_features, budget_spread
from goalzero.core.layers import IMPOSSIBLE
from goalzero.paper.config import BudgetConfig, BudgetPriorConfig
from goalzero.paper.world_model import BudgetActorCritic


def budget_logits(
    env: Env,
    model: BudgetActorCritic,
    instance: Instance,
    state: State,
    latent: Array,
    subgoal: Array,
) -> Array:
    """[max_picks + 1] Eq. 2: the logits of today's budget, masked to the budget that is left.

    As in the authors' code, the budget head shifts a fixed prior that depends on the subgoal.
    """
    config, subgoals = model.config.budget, model.config.high.subgoals
    budgets = jnp.arange(env.max_picks(instance) + 1)
    features = budget_features(budgets, env.even_share(state), state.budget_left)
    share = (
        env.even_share(state) if config.share == "left" else jnp.float32(env.budget / env.horizon)
    )
    prior = log_prior(config, subgoals, subgoal, budgets, share, state.budget_left)
    logits = model.budget_shift(latent, subgoal, features) + prior
    return jnp.where(budgets <= state.budget_left, logits, IMPOSSIBLE)


def evaluation_budgets(
    env: Env, model: BudgetActorCritic, key: Array, instance: Instance, state: State, latent: Array
) -> Array:
    """[subgoals] The budget that each subgoal gets when the agent is evaluated."""

    def budget_of(subgoal: Array) -> Array:
        logits = budget_logits(env, model, instance, state, latent, subgoal)
        if model.config.budget.sample_in_evaluation:
            return jax.random.categorical(key, logits)
        return jnp.argmax(logits)

    return jax.vmap(budget_of)(jnp.arange(model.config.high.subgoals))


def training_budgets(
    env: Env,
    model: BudgetActorCritic,
    epoch: Array,
    key: Array,
    instance: Instance,
    state: State,
    latent: Array,
    subgoals: Array,
) -> Array:
    """The picks that the day would make in self-play, under each of these subgoals."""
    logits = jax.vmap(lambda z: budget_logits(env, model, instance, state, latent, z))(subgoals)
    warming_up = epoch < model.config.budget.warmup_epochs
    budgets = jnp.where(warming_up, env.even_budget(state), jax.random.categorical(key, logits))
    return jnp.minimum(budgets, env.most_picks_today(instance, state))


def log_prior(
    config: BudgetConfig, subgoals: int, subgoal: Array, budgets: Array, share: Array, left: Array
) -> Array:
    """[budgets] An unnormalised Gaussian around the subgoal's multiple of the even share."""
    if config.prior == "none":
        return jnp.zeros(budgets.shape)
    centre = share_multiples(config, subgoals)[subgoal] * share
    centre = jnp.minimum(centre, left) if config.clip_prior else centre
    return -0.5 * ((budgets - centre) / budget_spread(share)) ** 2


def share_multiples(config: BudgetPriorConfig, subgoals: int) -> Array:
    """[subgoals] The budget that each subgoal aims at, in even shares."""
    if config.prior == "linear":
        return jnp.linspace(0, config.span, subgoals)
    # One subgoal picks nothing. The others run from 1/span to span, closest together around 1.
    below = (subgoals - 2) // 2
    position = (jnp.arange(subgoals - 1) - below) / max(subgoals - 2 - below, 1)
    return jnp.append(0.0, config.span ** (position * jnp.abs(position)))


def even_subgoal(config: BudgetPriorConfig, subgoals: int) -> Array:
    """The subgoal that aims nearest to the even share."""
    return jnp.argmin(jnp.abs(share_multiples(config, subgoals) - 1))
