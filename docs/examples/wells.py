"""A small problem of one's own, in which a node can be picked again and again.

A pick pumps half of a well's water. Each night, rain may fill a well up.
"""

import jax
import jax.numpy as jnp
from jax import Array
from jraph import GraphsTuple

import envs


class WellsState(envs.State):
    water: Array  # [N]
    pumped: Array  # [] today


@envs.settings
class Wells(envs.Env):
    """An instance is the capacity of each well."""

    horizon: int = 4
    budget: int = 8
    wells: int = 3
    rain: float = 0.3  # the chance that a well fills up in a night

    def instances(self) -> envs.Instances:
        return envs.Drawn(lambda key: jax.random.uniform(key, (self.wells,)))

    def reset(self, instance: Array) -> WellsState:
        return WellsState(day=0, budget_left=self.budget, water=instance, pumped=0.0)

    def draw_chance(self, key: Array, instance: Array) -> Array:
        return jax.random.bernoulli(key, self.rain, (self.horizon, instance.size))

    def available(self, instance: Array, state: WellsState) -> Array:
        return jnp.ones(instance.size, bool)

    def apply_pick(self, instance: Array, state: WellsState, node: Array) -> WellsState:
        half = state.water[node] / 2
        return state.replace(water=state.water.at[node].set(half), pumped=state.pumped + half)

    def apply_night(
        self, instance: Array, state: WellsState, chance: Array
    ) -> tuple[WellsState, Array]:
        water = jnp.where(chance[state.day], instance, state.water)
        return state.replace(water=water, pumped=jnp.float32(0)), state.pumped

    def observe(self, instance: Array, state: WellsState) -> GraphsTuple:
        nodes, no_edges = jnp.stack([instance, state.water], axis=-1), jnp.zeros(0, int)
        clock = self.clock_features(state)
        return envs.single_graph(nodes, no_edges, no_edges, jnp.zeros(0), clock)
