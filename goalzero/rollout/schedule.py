"""A schedule: three numbers that spread a budget over the days, at any T and K.

They are a cut, a shift and a tilt. A shift of 0.3 skips the first 30% of the days, and one of -0.3
the last. Over the other days, a positive tilt makes the budgets grow and a negative one makes them
shrink. A cut of 0.2 caps each day at 80% of that plan, rounded up. All zeros give an even schedule.
"""

import jax.numpy as jnp
from jax import Array

from envs.base import Env, State

PARAMETERS = ("cut", "shift", "tilt")

_NATS_PER_TILT = 4.0  # With this, a like change in any of the three moves about as many picks.
_LARGEST_SHIFT = 0.99


def scheduled_budget(env: Env, schedule: Array, state: State) -> Array:
    """Today's part of the budget that is left, so that the later days absorb any departure."""
    cut, shift, tilt = schedule
    shift, days = jnp.clip(shift, -_LARGEST_SHIFT, _LARGEST_SHIFT), jnp.arange(env.horizon)
    first, last = env.horizon * jnp.maximum(shift, 0), env.horizon * (1 + jnp.minimum(shift, 0))
    inside = jnp.clip(days + 1, first, last) - jnp.clip(days, first, last)
    weights = inside * jnp.exp(_NATS_PER_TILT * tilt * days / env.horizon)
    to_come = weights.sum(where=days >= state.day)
    part = jnp.where(to_come > 0, weights[state.day] / to_come, 1.0)
    cap = jnp.ceil((1 - cut) * env.budget * weights[state.day] / weights.sum())
    cap = jnp.where(cut > 0, jnp.maximum(cap, 0), jnp.inf)
    return jnp.minimum(jnp.floor(part * state.budget_left + 0.5), cap).astype(int)
