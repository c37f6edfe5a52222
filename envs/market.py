"""A market in which timing decides, written as anyone's own problem would be.

A pick sells one item at today's price, and what is unsold after the last day is worth nothing.
Selling many items on one day costs extra. Only the names that `envs` exports are used.
"""

import dataclasses
from typing import Annotated, Literal

import jax
import jax.numpy as jnp
import jraph
import numpy as np
from jax import Array
from pydantic import Field, NonNegativeFloat

from envs import NO_PICK, Drawn, Env, InputError, Policy, State, settings, single_graph

_MOST_ITEMS = 13  # The work of the exact planners triples with each item.
_FORBIDDEN = 1e9  # The cost of a move that is not allowed.


class MarketState(State):
    held: Array  # [N] Whether each item is still unsold.
    level: Array  # [] The index of today's price.
    sales: Array  # [] The number of items sold today.
    takings: Array  # [] What they fetched, before the cost of crowding.


@settings
class Market(Env[Array, MarketState]):
    """An instance is the value of each item, [N]."""

    picks_each_node_once = True
    yardstick = "optimal"

    problem: Literal["market"] = "market"  # Only a built-in problem needs this field.
    horizon: Annotated[int, Field(ge=1, le=10_000)] = 6
    budget: Annotated[int, Field(ge=0, le=10**8)] = 10
    num_nodes: Annotated[int, Field(ge=1, le=10**7)] = 10
    prices: tuple[NonNegativeFloat, ...] = (0.3, 1.0)  # The first day has the lowest price.
    odds: tuple[NonNegativeFloat, ...] = (0.7, 0.3)  # The probability of drawing each price.
    persistence: Annotated[float, Field(ge=0, le=1)] = 0.0  # The chance that a price stays.
    crowding: NonNegativeFloat = 0.1  # A day of k sales costs this times (k − 1)².

    def __post_init__(self) -> None:
        if len(self.odds) != len(self.prices) or not np.isclose(sum(self.odds), 1):
            raise InputError("odds must give each of the prices a probability, and add up to 1")

    def instances(self) -> Drawn:
        return Drawn(lambda key: jax.random.uniform(key, (self.num_nodes,), minval=0.1))

    def reset(self, instance: Array) -> MarketState:
        return MarketState(
            day=jnp.int32(0),
            budget_left=jnp.int32(self.budget),
            held=jnp.ones(instance.size, bool),
            level=jnp.int32(np.argmin(self.prices)),
            sales=jnp.int32(0),
            takings=jnp.float32(0),
        )

    def draw_chance(self, key: Array, instance: Array) -> Array:
        """[T, levels] For each night, the level that would follow each of today's."""
        logits = jnp.log(self.transitions())
        return jax.random.categorical(key, logits, shape=(self.horizon, len(self.prices)))

    def available(self, instance: Array, state: MarketState) -> Array:
        return state.held

    def apply_pick(self, instance: Array, state: MarketState, node: Array) -> MarketState:
        return state.replace(
            held=state.held.at[node].set(False),
            sales=state.sales + 1,
            takings=state.takings + self.price(state) * instance[node],
        )

    def apply_night(
        self, instance: Array, state: MarketState, chance: Array
    ) -> tuple[MarketState, Array]:
        level = chance[state.day, state.level]
        next_state = state.replace(level=level, sales=jnp.int32(0), takings=jnp.float32(0))
        return next_state, state.takings - self.crowding_cost(state.sales)

    def observe(self, instance: Array, state: MarketState) -> jraph.GraphsTuple:
        """The items have no ties, so the graph has no edges."""
        nodes, none = jnp.stack([state.held, state.held * instance], axis=-1), jnp.zeros(0, int)
        today = jnp.array([self.price(state), state.sales / 4])
        globals_ = jnp.concatenate([self.clock_features(state), today])
        return single_graph(nodes, none, none, jnp.zeros(0), globals_)

    def planners(self) -> dict[str, Policy]:
        return {
            "optimal": ExactPlanner(self),
            "best-first": ExactPlanner(self, best_first=True),
            "fixed-plan": ExactPlanner(self, sees_prices=False),
        }

    def price(self, state: MarketState) -> Array:
        return jnp.array(self.prices)[state.level]

    def crowding_cost(self, sales: Array) -> Array:
        return self.crowding * jnp.maximum(sales - 1, 0) ** 2

    def transitions(self) -> np.ndarray:
        """[levels, levels] The chance of tomorrow's level, for each of today's."""
        kept = self.persistence * np.eye(len(self.odds))
        return kept + (1 - self.persistence) * np.array(self.odds)


@dataclasses.dataclass(frozen=True)
class ExactPlanner:
    """Dynamic programming over the day, the price's level and the set of items held.

    A set is a number whose bits are its items. A move is a set held with a subset of it to sell.
    """

    env: Market
    best_first: bool = False  # If true, the planner must sell its most valuable items first.
    sees_prices: bool = True  # If false, it plans with each day's expected price.

    def __call__(self, key: Array, instance: Array, state: MarketState) -> Array:
        size = instance.size
        if size > _MOST_ITEMS:
            raise InputError(
                f"market's exact planners take at most {_MOST_ITEMS} items, not {size}"
            )
        env, bits = self.env, 1 << jnp.arange(size)
        members = (jnp.arange(2**size)[:, None] & bits) > 0
        count, worth = members.sum(axis=1), jnp.sum(members * instance, axis=1)
        held, sold = _moves(size)
        allowed = size - count[held - sold] <= env.budget
        if self.best_first:
            least = jnp.min(jnp.where(members, instance, jnp.inf), axis=1)
            most = jnp.max(jnp.where(members, instance, 0), axis=1)
            allowed &= least[sold] >= most[held - sold]
        costs = jnp.where(allowed, env.crowding_cost(count[sold]), _FORBIDDEN)
        prices, transitions = self._price_model()

        def move_values(day: Array, later: Array) -> Array:
            """[moves, levels] The value of each move, given tomorrow's values [sets, levels]."""
            expected = jnp.matmul(later, transitions.T, precision="highest")
            return worth[sold, None] * prices[day] - costs[:, None] + expected[held - sold]

        def backup(step: Array, later: Array) -> Array:
            return jax.ops.segment_max(move_values(env.horizon - 1 - step, later), held, 2**size)

        at_the_end = jnp.zeros((2**size, len(transitions)))
        tomorrow = jax.lax.fori_loop(0, env.days_left(state) - 1, backup, at_the_end)
        values = move_values(state.day, tomorrow)[:, state.level if self.sees_prices else 0]
        best = sold[jnp.argmax(jnp.where(held == jnp.sum(bits * state.held), values, -jnp.inf))]
        return jnp.flatnonzero(members[best], size=env.max_picks(instance), fill_value=NO_PICK)

    def _price_model(self) -> tuple[Array, Array]:
        """The prices [T, levels] and the transitions [levels, levels] to plan with."""
        env, prices = self.env, np.array(self.env.prices)
        if self.sees_prices:
            return jnp.tile(prices, (env.horizon, 1)), jnp.array(env.transitions())
        chains = (np.linalg.matrix_power(env.transitions(), day) for day in range(env.horizon))
        return jnp.array([[chain[prices.argmin()] @ prices] for chain in chains]), jnp.ones((1, 1))


def _moves(size: int) -> tuple[Array, Array]:
    """The set held and the set sold in each of the 3 ** size moves."""
    # In base 3, a move's digit says that an item is gone (0), kept (1) or sold (2).
    digits = jnp.arange(3**size)[:, None] // 3 ** jnp.arange(size) % 3
    bits = 1 << jnp.arange(size)
    return jnp.sum((digits > 0) * bits, axis=1), jnp.sum((digits == 2) * bits, axis=1)
