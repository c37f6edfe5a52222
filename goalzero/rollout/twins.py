"""Learning the value from twin games, for problems whose return comes mostly without any pick.

There a small relative error in the value outweighs what one pick is worth, and the search misjudges
what it costs to spend the budget. So two games share each world, and the second plays random
budgets. The value also learns the difference between the twins' states on the same day, under the
same chance. What the world brings by itself cancels in that difference.
"""

import dataclasses

import jax
import jax.numpy as jnp
from jax import Array

from envs.base import Env, State
from goalzero.core.replay import Game, Replay, at
from goalzero.rollout.config import ValueConfig

DIFFERENCE_WEIGHT = 5.0  # The weight of the difference's loss, over that of the value's own.
_MORE_UPDATES, _SMALLER_BATCH = 8, 4


def with_more_updates(config: ValueConfig) -> ValueConfig:
    """More updates on smaller batches, which the value needs to tell the nodes apart."""
    return dataclasses.replace(
        config,
        updates=config.updates * _MORE_UPDATES,
        batch=max(config.batch // _SMALLER_BATCH, 2),
    )


def twin_budgets(env: Env, key: Array, states: State, budgets: Array) -> Array:
    """[games] Gives every second game a random budget, of up to twice the even one."""
    even = jax.vmap(env.even_budget)(states)
    drawn = jnp.minimum(jax.random.randint(key, even.shape, 0, 2 * even + 1), states.budget_left)
    return jnp.where(jnp.arange(budgets.size) % 2 == 1, drawn, budgets)


def sample_twins(replay: Replay, key: Array) -> tuple[Game, Array]:
    """Two neighbouring games [2], and one of their days."""
    pair_key, day_key = jax.random.split(key)
    held = jnp.minimum(replay.added, replay.capacity)
    first = 2 * jax.random.randint(pair_key, (), 0, held // 2)
    games = at(replay.games, jnp.minimum(first + jnp.arange(2), held - 1))
    return games, jax.random.randint(day_key, (), 0, games.durations.shape[1])
