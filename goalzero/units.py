"""Between the problem's rewards and the world model's."""

import jax.numpy as jnp
from flax import struct
from jax import Array


class Units(struct.PyTreeNode):
    """The model learns (reward - usual_reward) / unit.

    Every episode lasts T days, so taking the same amount from each day changes no decision. It
    leaves the heads their precision for the differences between subgoals.
    """

    usual_reward: Array
    unit: Array
    discount: float = struct.field(pytree_node=False)

    def reward_to_model(self, reward: Array) -> Array:
        return (reward - self.usual_reward) / self.unit

    def value_to_model(self, value: Array, days_left: Array) -> Array:
        return (value - self._usual_value(days_left)) / self.unit

    def value_from_model(self, value: Array, days_left: Array) -> Array:
        return value * self.unit + self._usual_value(days_left)

    def _usual_value(self, days_left: Array) -> Array:
        if self.discount == 1:
            return self.usual_reward * days_left
        return self.usual_reward * (1 - jnp.power(self.discount, days_left)) / (1 - self.discount)
