"""Fixed ways to spread a budget over the days. Each gives today's number of picks."""

from collections.abc import Callable

import jax.numpy as jnp
from jax import Array

from envs.rules import Rules, State

Schedule = Callable[[Rules, State], Array]

_CYCLE_DAYS = 5


def average(env: Rules, state: State) -> Array:
    """Makes the same number of picks each day, and at least one."""
    return _within_budget(env, state, max(env.budget // env.horizon, 1))


def static(env: Rules, state: State) -> Array:
    """Makes the same number of picks on the first day of each five, and none on the others."""
    per_cycle = env.budget // max(env.horizon // _CYCLE_DAYS, 1)
    return _within_budget(env, state, jnp.where(state.day % _CYCLE_DAYS == 0, per_cycle, 0))


def normal(env: Rules, state: State) -> Array:
    """Spends the whole budget on the first day. The name is the paper's."""
    return state.budget_left


def halving(env: Rules, state: State) -> Array:
    """Spends half of the remaining budget each day, rounded up."""
    return _within_budget(env, state, (state.budget_left + 1) // 2)


def _within_budget(env: Rules, state: State, wanted: Array | int) -> Array:
    """Caps a day's picks at the remaining budget, all of which the last day spends."""
    today = jnp.minimum(wanted, state.budget_left)
    return jnp.where(env.days_left(state) == 1, state.budget_left, today)
