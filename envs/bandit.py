"""A restless bandit: outreach calls to people who drift in and out of care.

Each person, or arm, is engaged or not, and a call raises their chance of being engaged tomorrow.
A day's reward is the number who are engaged after its night. docs/own-problem.md walks through
this file, which uses only the names that `envs` exports.
"""

from collections.abc import Callable
from typing import Annotated, Literal

import jax
import jax.numpy as jnp
import jraph
from flax import struct
from jax import Array
from pydantic import Field

from envs import Drawn, Env, Policy, State, pick_greedily, settings, single_graph

_BISECTIONS = 24  # This many find the price of a call to the precision of float32.


class People(struct.PyTreeNode):
    """The chances of being engaged tomorrow. Row 0 holds if not engaged today, and row 1 if so."""

    if_left: Array  # [2, N] The chance without a call.
    if_called: Array  # [2, N] The chance after a call.
    engaged_at_first: Array  # [N]


class BanditState(State):
    engaged: Array  # [N]
    called: Array  # [N] Whether each person has been called today.


@settings
class Bandit(Env[People, BanditState]):
    yardstick = "lagrangian"

    problem: Literal["bandit"] = "bandit"  # Only a built-in problem needs this field.
    horizon: Annotated[int, Field(ge=1, le=10_000)] = 10
    budget: Annotated[int, Field(ge=0, le=10**8)] = 40
    num_nodes: Annotated[int, Field(ge=1, le=10**7)] = 40

    def instances(self) -> Drawn:
        return Drawn(self.draw_people)

    def draw_people(self, key: Array) -> People:
        returns, stays, wins_back, keeps, start = jax.random.uniform(key, (5, self.num_nodes))
        if_left = jnp.stack([0.02 + 0.28 * returns, 0.5 + 0.47 * stays])
        gap_closed = jnp.stack([0.7 * wins_back, keeps])  # A call closes a part of the gap to 1.
        return People(if_left, if_left + gap_closed * (1 - if_left), start < 0.5)

    def reset(self, instance: People) -> BanditState:
        return BanditState(
            day=jnp.int32(0),
            budget_left=jnp.int32(self.budget),
            engaged=instance.engaged_at_first,
            called=jnp.zeros(self.num_nodes, bool),
        )

    def draw_chance(self, key: Array, instance: People) -> Array:
        """[T, N] A person is engaged after a night if their number is below their chance."""
        return jax.random.uniform(key, (self.horizon, self.num_nodes))

    def available(self, instance: People, state: BanditState) -> Array:
        return ~state.called

    def apply_pick(self, instance: People, state: BanditState, node: Array) -> BanditState:
        return state.replace(called=state.called.at[node].set(True))

    def apply_night(
        self, instance: People, state: BanditState, chance: Array
    ) -> tuple[BanditState, Array]:
        chances = jnp.where(state.called, instance.if_called, instance.if_left)
        engaged = chance[state.day] < _today(chances, state)
        next_state = state.replace(engaged=engaged, called=jnp.zeros_like(state.called))
        return next_state, engaged.sum(dtype=float)

    def observe(self, instance: People, state: BanditState) -> jraph.GraphsTuple:
        """The people have no ties, so the graph has no edges."""
        features = [*instance.if_left, *instance.if_called, state.engaged, state.called]
        nodes, none = jnp.stack(features, axis=-1), jnp.zeros(0, int)
        return single_graph(nodes, none, none, jnp.zeros(0), self.clock_features(state))

    # The field's own planners.

    def planners(self) -> dict[str, Policy]:
        return {"lagrangian": self.lagrangian_policy, "whittle": self.whittle_policy}

    def upper_bounds(self) -> dict[str, Callable[[People], Array]]:
        return {"Lagrangian bound": self.lagrangian_bound}

    def whittle_policy(self, key: Array, instance: People, state: BanditState) -> Array:
        """Calls the people of the highest index, on the even schedule."""
        index = _today(whittle_index(instance), state)
        return pick_greedily(self, instance, state, self.even_budget(state), lambda *_: index)[1]

    def lagrangian_policy(self, key: Array, instance: People, state: BanditState) -> Array:
        """Finds the price of a call each morning, and calls whoever gains more than that."""
        price = self.best_price(instance, state)
        tomorrow = priced_values(instance, price, self.days_left(state) - 1)
        gains = _today(instance.if_called - instance.if_left, state) * _engaged_worth(tomorrow)
        scores = jnp.where(gains > price, gains, -jnp.inf)
        return pick_greedily(self, instance, state, state.budget_left, lambda *_: scores)[1]

    def lagrangian_bound(self, instance: People) -> Array:
        state = self.reset(instance)
        return self.relaxed_value(instance, state, self.best_price(instance, state))

    def relaxed_value(self, instance: People, state: BanditState, price: Array) -> Array:
        """The best expected return if calls could be bought and sold at `price` (Hawkins, 2003).

        No policy that keeps to the budget can expect more, whatever the price.
        """
        values = priced_values(instance, price, self.days_left(state))
        return _today(values, state).sum() + price * state.budget_left

    def best_price(self, instance: People, state: BanditState) -> Array:
        """The price that minimises `relaxed_value`, which is convex."""
        # The slope is the budget less the calls that are expected at that price.
        slope = jax.jacfwd(lambda price: self.relaxed_value(instance, state, price))

        def bisect(_: Array, ends: tuple[Array, Array]) -> tuple[Array, Array]:
            low, high = ends
            middle = (low + high) / 2
            overspends = slope(middle) < 0
            return jnp.where(overspends, middle, low), jnp.where(overspends, high, middle)

        # A call cannot add more than one engaged person on each day.
        ends = jnp.float32(0), jnp.float32(self.horizon)
        return jax.lax.fori_loop(0, _BISECTIONS, bisect, ends)[1]


def priced_values(people: People, price: Array, days: Array) -> Array:
    """[2, N] Each person's best value over `days` days, if every call costs `price`."""

    def backup(_: Array, tomorrow: Array) -> Array:
        worth = _engaged_worth(tomorrow)
        return tomorrow[0] + jnp.maximum(people.if_left * worth, people.if_called * worth - price)

    return jax.lax.fori_loop(0, days, backup, jnp.zeros(people.if_left.shape))


def whittle_index(people: People) -> Array:
    """[2, N] The price at which a call just pays, over an endless horizon (Whittle, 1988)."""
    lift = people.if_called - people.if_left
    # At that price, the person is called in their other state only if a call lifts them more there.
    excess = jnp.maximum(lift[:, None] - lift, 0)  # [the state of the call, that of the index, N]
    persistence = (people.if_left[1] + excess[1]) - (people.if_left[0] + excess[0])
    return lift / (1 - persistence)


def _engaged_worth(tomorrow: Array) -> Array:
    """[N] What being engaged after tonight adds: today's reward of 1, and a better tomorrow."""
    return 1 + tomorrow[1] - tomorrow[0]


def _today(by_state: Array, state: BanditState) -> Array:
    """[2, N] -> [N] Each person's entry for the state that they are in."""
    return jnp.where(state.engaged, by_state[1], by_state[0])
