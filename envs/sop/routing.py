"""SOP's greedy heuristic and beam search."""

import jax
import jax.numpy as jnp
from flax import struct
from jax import Array

from envs.base import NO_PICK, Policy
from envs.episodes import pick_greedily
from envs.sop.city_map import DEPOT, CityMap
from envs.sop.rules import SopRules, SopState

_BEAM_WIDTH = 128
# What a whole day's length costs a route that is still growing, in profit for each city to come.
_LENGTH_PRICE = 0.08
# The part of each later day's limit that can go towards getting home at no cost.
_HOMEWARD_PART = 0.5


def greedy(env: SopRules) -> Policy:
    """Keeps taking the most profitable city that the day's limit lets it reach."""

    def policy(key: Array, city_map: CityMap, state: SopState) -> Array:
        def score(now: SopState, _: Array) -> Array:
            return env.greedy_scores(key, city_map, now)

        return pick_greedily(env, city_map, state, state.budget_left, score)[1]

    return policy


class _Routes(struct.PyTreeNode):
    """Partial routes, stacked on a leading axis."""

    state: SopState
    picks: Array
    alive: Array  # false in the beam's unused slots


def beam(env: SopRules) -> Policy:
    """Searches each day for the best route of at most the even share of cities, rounded down."""

    def policy(key: Array, city_map: CityMap, state: SopState) -> Array:
        cities = jnp.arange(city_map.profits.size)
        budget = jnp.minimum(state.budget_left // env.days_left(state), cities.size - 1)
        way_home = env.way_home(city_map, state, cities)
        stranding = _stranding_cost(env, city_map, state)

        def extensions(route: _Routes) -> tuple[Array, Array]:
            """[N] The worth of the route if it ended at each further city, and its length."""
            now = route.state
            length = now.length_today + city_map.distances_from(now.city) + way_home
            reward = env.route_reward(now.profit_today + now.profits, now.cities_today + 1, length)
            return jnp.where(route.alive & now.unvisited, reward - stranding, -jnp.inf), length

        def grow(step: Array, carry: tuple[_Routes, Array, Array]) -> tuple[_Routes, Array, Array]:
            routes, best_worth, best_picks = carry
            worth, length = jax.vmap(extensions)(routes)
            promise = worth - _LENGTH_PRICE * (budget - step - 1) * length / env.limit
            parents, stops = jnp.divmod(jax.lax.top_k(promise.ravel(), _BEAM_WIDTH)[1], cities.size)
            routes = jax.tree.map(lambda leaf: leaf[parents], routes)
            worth = worth[parents, stops]
            routes = _Routes(
                state=jax.vmap(env.apply_pick, (None, 0, 0))(city_map, routes.state, stops),
                picks=routes.picks.at[:, step].set(stops),
                alive=worth > -jnp.inf,
            )
            best_picks = jnp.where(
                worth.max() > best_worth, routes.picks[worth.argmax()], best_picks
            )
            return routes, jnp.maximum(worth.max(), best_worth), best_picks

        stay = jnp.full(env.max_picks(city_map), NO_PICK)
        stay_worth = env.route_reward(jnp.float32(0), jnp.int32(0), way_home[state.city])
        states, picks = jax.tree.map(
            lambda x: jnp.broadcast_to(x, (_BEAM_WIDTH, *x.shape)), (state, stay)
        )
        start = _Routes(states, picks, alive=jnp.arange(_BEAM_WIDTH) == 0)
        carry = (start, stay_worth - stranding[state.city], stay)
        return jax.lax.fori_loop(0, budget, grow, carry)[2]

    return policy


def _stranding_cost(env: SopRules, city_map: CityMap, state: SopState) -> Array:
    """[N] The penalty that later days must expect if today ends this far from the depot."""
    later_days = env.days_left(state) - 1
    too_far = city_map.distances_from(DEPOT) - _HOMEWARD_PART * env.limit * later_days
    return jnp.where(later_days > 0, env.length_penalty * jnp.maximum(too_far, 0), 0.0)
