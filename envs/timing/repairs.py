"""Machines that wear out, and a fee for each day on which any is repaired.

A pick makes a machine as good as new, and it can be repaired again on a later day. The fee rewards
saving repairs up, and the budget makes it worth leaving poor machines broken. Rewards are in the
thousands, and the observation is not scaled.
"""

from typing import Literal

import jax
import jax.numpy as jnp
import jraph
from flax import struct
from jax import Array

from envs import Drawn, settings, single_graph
from envs.support.validation import Count, Horizon, NonNegative, Size
from envs.timing.exact import LEVELS, Levels, LevelsState

_OUTPUT = (1.0, 0.5, 0.0)  # The relative output of a new, a worn and a broken machine.


class Machines(struct.PyTreeNode):
    output: Array  # [N] What each machine earns in a day when it is new.
    wear: Array  # [N] The chance that it gets one level worse in a night.


@settings
class Repairs(Levels):
    problem: Literal["repairs"] = "repairs"
    horizon: Horizon = 12
    budget: Count = 9
    machines: Size = 5
    fee: NonNegative = 1200.0

    def instances(self) -> Drawn:
        def draw(key: Array) -> Machines:
            output, wear = jax.random.uniform(key, (2, self.machines))
            return Machines(200 + 800 * output, 0.2 + 0.4 * wear)

        return Drawn(draw)

    def first_levels(self, instance: Machines) -> Array:
        return jnp.ones(self.machines, int)

    def transitions(self, instance: Machines) -> Array:
        wear, worse = instance.wear[:, None, None], jnp.eye(LEVELS, k=1).at[-1, -1].set(1)
        return (1 - wear) * jnp.eye(LEVELS) + wear * worse

    def pickable(self, levels: Array) -> Array:
        return jnp.ones(levels.size, bool)

    def day_reward(self, instance: Machines, levels: Array, picked: Array) -> Array:
        working = jnp.array(_OUTPUT)[jnp.where(picked, 0, levels)]
        return jnp.sum(working * instance.output) - jnp.where(picked.any(), self.fee, 0.0)

    def observe(self, instance: Machines, state: LevelsState) -> jraph.GraphsTuple:
        levels, none = jnp.where(state.picked, 0, state.levels), jnp.zeros(0, int)
        nodes = jnp.stack([instance.output, instance.wear, levels == 1, levels == 2], axis=-1)
        globals_ = jnp.append(self.clock_features(state), state.picked.any())
        return single_graph(nodes, none, none, jnp.zeros(0), globals_)
