"""What a problem's observations look like, before anything has been learned."""

import jax
import jax.numpy as jnp
import jraph
from jax import Array

from envs.base import Env, Instances, State
from envs.episodes import open_world, pick_greedily
from envs.support.batching import map_keys

_GAMES = 32


def random_observations(env: Env, source: Instances, key: Array) -> jraph.GraphsTuple:
    """Each evening of some games with random picks, and budgets of up to twice the even one."""

    def game(key: Array) -> jraph.GraphsTuple:
        instance, chance, key = open_world(env, source, key)

        def day(state: State, key: Array) -> tuple[State, jraph.GraphsTuple]:
            budget_key, order_key = jax.random.split(key)
            budget = jax.random.randint(budget_key, (), 0, 2 * env.even_budget(state) + 1)
            order = jax.random.uniform(order_key, env.legal(instance, state).shape)
            budget = jnp.minimum(budget, state.budget_left)
            evening, _ = pick_greedily(env, instance, state, budget, lambda *_: order)
            return env.end_day(instance, evening, chance)[0], env.observe(instance, evening)

        return jax.lax.scan(day, env.reset(instance), jax.random.split(key, env.horizon))[1]

    return jax.tree.map(lambda leaf: jax.lax.collapse(leaf, 0, 2), map_keys(game, key, _GAMES))
