"""What the budget head scores, and the prior that ties each subgoal to a size of budget."""

import jax.numpy as jnp
from jax import Array

from goalzero.config import BudgetConfig

_MIN_SPREAD = 0.5  # picks
_SPREAD_PER_SHARE = 0.1


def budget_features(budgets: Array, share: Array, budget_left: Array) -> Array:
    """[B, 4] Each budget against the even share and against what is left."""
    return jnp.stack(
        [
            jnp.arcsinh((budgets - share) / _spread(share)),
            jnp.minimum(budgets / jnp.maximum(budget_left, 1), 1),
            budgets == 0,
            budgets == budget_left,
        ],
        axis=-1,
    )


def share_multiples(config: BudgetConfig, subgoals: int) -> Array:
    """[subgoals] The budget that each subgoal aims at, in even shares."""
    if config.prior == "linear":
        return jnp.linspace(0, config.span, subgoals)
    # One subgoal picks nothing. The others run from 1/span to span, closest together around 1.
    below = (subgoals - 2) // 2
    position = (jnp.arange(subgoals - 1) - below) / max(subgoals - 2 - below, 1)
    return jnp.append(0.0, config.span ** (position * jnp.abs(position)))


def even_subgoal(config: BudgetConfig, subgoals: int) -> Array:
    """The subgoal that aims nearest to the even share."""
    return jnp.argmin(jnp.abs(share_multiples(config, subgoals) - 1))


def log_prior(
    config: BudgetConfig, subgoals: int, subgoal: Array, budgets: Array, share: Array, left: Array
) -> Array:
    """[B] Unnormalised: a Gaussian around the subgoal's multiple of the even share."""
    if config.prior == "none":
        return jnp.zeros(budgets.shape)
    centre = share_multiples(config, subgoals)[subgoal] * share
    centre = jnp.minimum(centre, left) if config.clip_prior else centre
    return -0.5 * ((budgets - centre) / _spread(share)) ** 2


def _spread(share: Array) -> Array:
    return jnp.maximum(_MIN_SPREAD, _SPREAD_PER_SHARE * share)
