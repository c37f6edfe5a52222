"""A third problem, which the agent knows through the interface alone."""

import jax
import jax.numpy as jnp

from envs import NO_PICK, Env, State, settings, single_graph


class MarketState(State):
    unsold: jax.Array
    takings: jax.Array


@settings
class Market(Env):
    """An instance is the worth of each item. Items fetch it on market day, a tenth on others."""

    market_day: int = 0

    def _price(self, state):
        return jnp.where(state.day == self.market_day, 1.0, 0.1)

    def reset(self, instance):
        unsold = jnp.ones(instance.size, bool)
        return MarketState(jnp.int32(0), jnp.int32(self.budget), unsold, jnp.float32(0))

    def draw_chance(self, key, instance):
        return jnp.zeros(())

    def available(self, instance, state):
        return state.unsold

    def apply_pick(self, instance, state, node):
        takings = state.takings + instance[node] * self._price(state)
        return state.replace(unsold=state.unsold.at[node].set(False), takings=takings)

    def apply_night(self, instance, state, chance):
        return state.replace(takings=jnp.float32(0)), state.takings

    def observe(self, instance, state):
        nodes, loop = jnp.stack([state.unsold, instance], axis=-1), jnp.zeros(1, int)
        return single_graph(nodes, loop, loop, jnp.zeros(1), self.clock_features(state))

    def return_scale(self, instance):
        return self.budget

    def pick_rewards(self, instance, morning, picks, chance):
        return jnp.where(picks != NO_PICK, instance[picks] * self._price(morning), 0)

    def credit(self, key, instance, state, nodes):
        return instance[nodes] * self._price(state)


@jax.tree_util.register_static
class Stalls:
    def draw(self, key):
        return jax.random.uniform(key, (16,))
