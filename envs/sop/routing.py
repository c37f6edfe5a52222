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
# A partial route that has used a day's whole limit loses this much for each city still to pick.
_LENGTH_PRICE = 0.08
# The search assumes that this fraction of each later day's limit is free for the way home.
_HOMEWARD_PART = 0.5


def greedy(env: SopRules) -> Policy:
    """The policy that keeps picking the most profitable city within the day's limit."""

    def policy(key: Array, city_map: CityMap, state: SopState) -> Array:
        def score(now: SopState, _: Array) -> Array:
            return env.greedy_scores(key, city_map, now)

        return pick_greedily(env, city_map, state, state.budget_left, score)[1]

    return policy


class _Routes(struct.PyTreeNode):
    """Partial routes, stacked on a leading axis."""

    state: SopState
    picks: Array
    alive: Array  # This is false in the beam's unused slots.


def beam(env: SopRules) -> Policy:
    """Searches each day for the best route of at most the even share of cities, rounded down."""

    def policy(key: Array, city_map: CityMap, state: SopState) -> Array:
        cities = jnp.arange(city_map.profits.size)
        budget = jnp.minimum(state.budget_left // env.days_left(state), cities.size - 1)
        way_home = env.way_home(city_map, state, cities)
        stranding = _stranding_cost(env, city_map, state)

        def extensions(route: _Routes) -> tuple[Array, Array]:
            """[N] The route's value and length if it went on to each city and ended there."""
            now = route.state
            length = now.length_today + city_map.distances_from(now.city) + way_home
            reward = env.route_reward(now.profit_today + now.profits, now.cities_today + 1, length)
            return jnp.where(route.alive & now.unvisited, reward - stranding, -jnp.inf), length

        def grow(step: Array, carry: tuple[_Routes, Array, Array]) -> tuple[_Routes, Array, Array]:
            routes, best_value, best_picks = carry
            value, length = jax.vmap(extensions)(routes)
            priority = value - _LENGTH_PRICE * (budget - step - 1) * length / env.limit
            parents, stops = jnp.divmod(
                jax.lax.top_k(priority.ravel(), _BEAM_WIDTH)[1], cities.size
            )
            routes = jax.tree.map(lambda leaf: leaf[parents], routes)
            value = value[parents, stops]
            routes = _Routes(
                state=jax.vmap(env.apply_pick, (None, 0, 0))(city_map, routes.state, stops),
                picks=routes.picks.at[:, step].set(stops),
                alive=value > -jnp.inf,
            )
            best_picks = jnp.where(
                value.max() > best_value, routes.picks[value.argmax()], best_picks
            )
            return routes, jnp.maximum(value.max(), best_value), best_picks

        stay = jnp.full(env.max_picks(city_map), NO_PICK)
        stay_value = env.route_reward(jnp.float32(0), jnp.int32(0), way_home[state.city])
        states, picks = jax.tree.map(
            lambda x: jnp.broadcast_to(x, (_BEAM_WIDTH, *x.shape)), (state, stay)
        )
        start = _Routes(states, picks, alive=jnp.arange(_BEAM_WIDTH) == 0)
        carry = (start, stay_value - stranding[state.city], stay)
        return jax.lax.fori_loop(0, budget, grow, carry)[2]

    return policy


def _stranding_cost(env: SopRules, city_map: CityMap, state: SopState) -> Array:
    """[N] The length penalty to expect on later days, if today ends at each city."""
    later_days = env.days_left(state) - 1
    too_far = city_map.distances_from(DEPOT) - _HOMEWARD_PART * env.limit * later_days
    return jnp.where(later_days > 0, env.length_penalty * jnp.maximum(too_far, 0), 0.0)
