"""The rules of SOP: one route a day through cities whose profits drift."""

import jax
import jax.numpy as jnp
import jraph
from jax import Array

from envs.base import NO_PICK, Env, State, single_graph
from envs.schedules import average
from envs.sop.city_map import DEPOT, CityMap
from envs.support.validation import Count, NonNegative, Positive, settings

# These scale the observation, so that the differences which decide a pick are near 1.
_LEGS_A_DAY = 6
_PROFIT_GAP = 0.1


class SopState(State):
    profits: Array  # [N]
    unvisited: Array  # [N] This is always false for the depot.
    city: Array  # [] The city at which the route stands.
    profit_today: Array  # []
    length_today: Array  # []
    cities_today: Array  # []


@settings
class SopRules(Env[CityMap, SopState]):
    """Collect profit, less penalties for crowded and for overlong days.

    A day's route starts where the last one ended, and the last day's ends at the depot.
    An episode's chance is each night's step in each city's profit, [T, N].
    """

    picks_each_node_once = True
    even_budget = average  # This is the paper's even schedule.

    budget: Count = 60
    limit: Positive = 1.5  # The length that a day's route may have without a penalty.
    length_penalty: NonNegative = 5.0
    crowding: NonNegative = 0.1
    drift: NonNegative = 0.05
    profit_floor: NonNegative = 0.3

    def route_reward(self, profit: Array, cities: Array, length: Array) -> Array:
        """A day's reward, from its route's totals."""
        crowding = self.crowding * jnp.maximum(cities - 1, 0) ** 2
        return profit - crowding - self.length_penalty * jnp.maximum(length - self.limit, 0)

    def way_home(self, instance: CityMap, state: SopState, city: Array) -> Array:
        """The length that ending today at `city` adds: the leg to the depot, on the last day."""
        leg = instance.legs(city, DEPOT)
        return jnp.where(self.days_left(state) == 1, leg, 0.0)

    def reset(self, instance: CityMap) -> SopState:
        return SopState(
            day=jnp.int32(0),
            budget_left=jnp.int32(self.budget),
            profits=instance.profits,
            unvisited=jnp.arange(instance.profits.size) != DEPOT,
            city=jnp.int32(DEPOT),
            profit_today=jnp.float32(0),
            length_today=jnp.float32(0),
            cities_today=jnp.int32(0),
        )

    def draw_chance(self, key: Array, instance: CityMap) -> Array:
        shape = (self.horizon, instance.profits.size)
        return jax.random.uniform(key, shape, minval=-self.drift, maxval=self.drift)

    def available(self, instance: CityMap, state: SopState) -> Array:
        return state.unvisited

    def apply_pick(self, instance: CityMap, state: SopState, node: Array) -> SopState:
        others = jnp.arange(state.profits.size) != node
        leg = instance.legs(state.city, node)
        return state.replace(
            profits=jnp.where(others, state.profits, 0.0),
            unvisited=state.unvisited & others,
            city=jnp.asarray(node, jnp.int32),
            profit_today=state.profit_today + state.profits[node],
            length_today=state.length_today + leg,
            cities_today=state.cities_today + 1,
        )

    def apply_night(
        self, instance: CityMap, state: SopState, chance: Array
    ) -> tuple[SopState, Array]:
        drifted = jnp.maximum(state.profits + chance[state.day], self.profit_floor)
        next_state = state.replace(
            profits=jnp.where(state.unvisited, drifted, 0.0),
            city=jnp.where(self.days_left(state) == 1, DEPOT, state.city),
            profit_today=jnp.float32(0),
            length_today=jnp.float32(0),
            cities_today=jnp.int32(0),
        )
        return next_state, self._reward_so_far(instance, state)

    def observe(self, instance: CityMap, state: SopState) -> jraph.GraphsTuple:
        """Each city gets messages from its unvisited neighbours, weighted by their nearness."""
        num_cities, degree = instance.neighbours.shape
        cities = jnp.arange(num_cities)
        usual_leg = self.limit / _LEGS_A_DAY
        leg = instance.distances_from(state.city)
        slack = self.limit - state.length_today - leg - self.way_home(instance, state, cities)
        below_best = (state.profits.max() - state.profits) / _PROFIT_GAP
        nodes = [
            state.unvisited,
            state.profits,
            1 - jnp.minimum(below_best, 4),
            jnp.minimum(leg / usual_leg, 2 * _LEGS_A_DAY) / 2,
            2 * jnp.clip(slack / self.limit, 0, 1),
            jnp.clip(-slack * self.length_penalty, 0, 4),
            2 * instance.distances_from(DEPOT),
            2 * instance.positions[:, 0],
            2 * instance.positions[:, 1],
        ]
        weights = state.unvisited[instance.neighbours] / (1 + (instance.spacing / usual_leg) ** 2)
        today = [
            state.cities_today / _LEGS_A_DAY,
            jnp.minimum(state.length_today / self.limit, 2),
            jnp.log1p(self.even_share(state)) - 1,
        ]
        return single_graph(
            nodes=jnp.stack(nodes, axis=-1),
            senders=instance.neighbours.ravel(),
            receivers=jnp.repeat(cities, degree),
            weights=weights.ravel() / max(degree, 1),
            globals_=jnp.concatenate([self.clock_features(state), jnp.stack(today)]),
        )

    def return_scale(self, instance: CityMap) -> float:
        return self.max_picks(instance)

    def pick_rewards(
        self, instance: CityMap, state: SopState, picks: Array, chance: Array
    ) -> Array:
        """The change that each pick made to the day's reward."""
        stops = jnp.append(state.city, picks)
        legs = instance.legs(stops[:-1], picks)
        rewards = self.route_reward(
            profit=jnp.cumulative_sum(state.profits[picks], include_initial=True),
            cities=jnp.arange(stops.size),
            length=jnp.cumulative_sum(legs, include_initial=True)
            + self.way_home(instance, state, stops),
        )
        return jnp.where(picks != NO_PICK, jnp.diff(rewards), 0.0)

    def credit(self, key: Array, instance: CityMap, state: SopState, nodes: Array) -> Array:
        """The change in today's reward, which involves no chance."""

        def reward_with(node: Array) -> Array:
            return self._reward_so_far(instance, self.apply_pick(instance, state, node))

        return jax.vmap(reward_with)(nodes) - self._reward_so_far(instance, state)

    def greedy_scores(self, key: Array, instance: CityMap, state: SopState) -> Array:
        """The profit of each city that the day's limit lets the route reach."""
        length = state.length_today + instance.distances_from(state.city)
        return jnp.where(length <= self.limit, state.profits, -jnp.inf)

    def fixed_picks(self, instance: CityMap, state: SopState, budget: Array) -> Array:
        """Each pick adds the most to today's reward, and joins the route where it costs least."""
        cities, slots = jnp.arange(state.profits.size), jnp.arange(self.max_picks(instance))
        legal = self.legal(instance, state)

        def insert(count: Array, carry: tuple[Array, Array]) -> tuple[Array, Array]:
            route, length = carry

            def try_slot(slot: Array, best: tuple[Array, Array]) -> tuple[Array, Array]:
                before, after = jnp.where(slot == 0, state.city, route[slot - 1]), route[slot]
                home = self.way_home(instance, state, cities)
                onward = jnp.where(slot == count, home, instance.legs(cities, after))
                added = instance.distances_from(before) + onward - onward[before]
                return jnp.minimum(added, best[0]), jnp.where(added < best[0], slot, best[1])

            nowhere = (jnp.full(cities.size, jnp.inf), jnp.zeros_like(cities))
            added, places = jax.lax.fori_loop(0, count + 1, try_slot, nowhere)
            rewards = self.route_reward(state.profits, count + 1, length + added)
            city = jnp.where(legal & ~jnp.isin(cities, route), rewards, -jnp.inf).argmax()
            route = jnp.where(slots > places[city], jnp.roll(route, 1), route)
            return route.at[places[city]].set(city), length + added[city]

        start = (jnp.full(slots.size, NO_PICK), self.way_home(instance, state, state.city))
        count = jnp.minimum(jnp.minimum(budget, state.budget_left), legal.sum())
        return jax.lax.fori_loop(0, count, insert, start)[0]

    def _reward_so_far(self, instance: CityMap, state: SopState) -> Array:
        length = state.length_today + self.way_home(instance, state, state.city)
        return self.route_reward(state.profit_today, state.cities_today, length)
