"""Trees that ripen and then rot by chance, with too few picks to harvest them all.

A pick harvests a tree. Two neighbours that are harvested ripe on the same day earn a bonus, so a
ripe tree may be worth leaving until its neighbour is ripe too. Rewards are in the thousandths.
"""

from typing import Literal

import jax
import jax.numpy as jnp
import jraph
import numpy as np
from flax import struct
from jax import Array

from envs import Drawn, settings, single_graph
from envs.support.validation import Count, Fraction, Horizon, NonNegative, Size
from envs.timing.exact import LEVELS, Levels, LevelsState

_BARE, _RIPE, _GREEN = range(LEVELS)
_YIELD = (0.0, 1.0, 0.2)  # The fraction of its crop that a tree gives at each level.


class Trees(struct.PyTreeNode):
    crop: Array  # [N]
    neighbours: Array  # [N, N] A symmetric adjacency matrix.


@settings
class Orchard(Levels):
    picks_each_node_once = True

    problem: Literal["orchard"] = "orchard"
    horizon: Horizon = 8
    budget: Count = 4
    trees: Size = 6
    ripening: Fraction = 0.25  # The chance that a green tree ripens in a night.
    rotting: Fraction = 0.15  # The chance that a ripe tree rots in a night.
    bonus: NonNegative = 0.001

    def instances(self) -> Drawn:
        def draw(key: Array) -> Trees:
            crop_key, tie_key = jax.random.split(key)
            ties = jnp.triu(jax.random.bernoulli(tie_key, 0.35, (self.trees, self.trees)), 1)
            crop = jax.random.uniform(crop_key, (self.trees,), minval=0.0005, maxval=0.002)
            return Trees(crop, ties | ties.T)

        return Drawn(draw)

    def first_levels(self, instance: Trees) -> Array:
        return jnp.full(self.trees, _GREEN)

    def transitions(self, instance: Trees) -> Array:
        ripens, rots = self.ripening, self.rotting
        odds = jnp.array([[1, 0, 0], [rots, 1 - rots, 0], [0, ripens, 1 - ripens]])
        return jnp.broadcast_to(odds, (self.trees, LEVELS, LEVELS))

    def pickable(self, levels: Array) -> Array:
        return levels != _BARE

    def day_reward(self, instance: Trees, levels: Array, picked: Array) -> Array:
        ripe = picked & (levels == _RIPE)
        pairs = jnp.sum(instance.neighbours & ripe & ripe[:, None]) / 2
        return jnp.sum(picked * jnp.array(_YIELD)[levels] * instance.crop) + self.bonus * pairs

    def observe(self, instance: Trees, state: LevelsState) -> jraph.GraphsTuple:
        ripe, green = state.levels == _RIPE, state.levels == _GREEN
        stages = [ripe & ~state.picked, green & ~state.picked, ripe & state.picked]
        nodes = jnp.stack([instance.crop, *stages], axis=-1)
        senders, receivers = map(jnp.asarray, np.nonzero(1 - np.eye(self.trees)))
        ties = instance.neighbours[senders, receivers].astype(float)
        return single_graph(nodes, senders, receivers, ties, self.clock_features(state))
