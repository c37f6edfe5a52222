"""The bandit with unequal costs: a visit takes one to three hours, and the budget is in hours."""

import jax
import jax.numpy as jnp
from jax import Array
from jraph import GraphsTuple

import envs
from envs.bandit import Bandit, BanditState, People

MEAN_HOURS = 2


class Clients(People):
    hours: Array  # [N] What a visit costs.


@envs.settings
class Visits(Bandit):
    yardstick = "greedy"

    budget: int = 80

    def draw_people(self, key: Array) -> Clients:
        people_key, hours_key = jax.random.split(key)
        hours = jax.random.randint(hours_key, (self.num_nodes,), 1, 4)
        return Clients(**vars(super().draw_people(people_key)), hours=hours)

    def hours_left(self, instance: Clients, state: BanditState) -> Array:
        """Each of today's picks has already taken 1 from `budget_left`, and owes the rest."""
        return state.budget_left - jnp.sum(instance.hours - 1, where=state.called)

    def available(self, instance: Clients, state: BanditState) -> Array:
        return ~state.called & (instance.hours <= self.hours_left(instance, state))

    def apply_night(
        self, instance: Clients, state: BanditState, chance: Array
    ) -> tuple[BanditState, Array]:
        paid = state.replace(budget_left=self.hours_left(instance, state))
        return super().apply_night(instance, paid, chance)

    def observe(self, instance: Clients, state: BanditState) -> GraphsTuple:
        paid = state.replace(budget_left=self.hours_left(instance, state))
        graph = super().observe(instance, paid)
        return graph._replace(nodes=jnp.column_stack([graph.nodes, instance.hours]))

    def even_budget(self, state: BanditState) -> Array:
        """The even schedule counts picks, and the last day may spend all that is left."""
        picks = jnp.ceil(self.even_share(state) / MEAN_HOURS).astype(int)
        return jnp.where(self.days_left(state) > 1, picks, state.budget_left)

    # The bandit's planners and its bound take every cost to be 1.

    def planners(self) -> dict:
        return {}

    def upper_bounds(self) -> dict:
        return {}
