"""A variant of each agent, with one loss and one network changed."""

import flax.linen as nn
import jax
import jax.numpy as jnp
from jax import Array

import arl
import goalzero


def absolute_error(value: Array, target: Array) -> Array:
    return jnp.abs(value - jax.lax.stop_gradient(target))


class BoundedValue(goalzero.WorldModel):
    def value(self, latent: Array) -> Array:
        return 2 * jnp.tanh(super().value(latent) / 2)


class Robust(goalzero.GoalZero):
    losses = goalzero.Losses(value=absolute_error)

    def high_network(self) -> nn.Module:
        return BoundedValue(self.config)


class SmallActor(nn.Module):
    actions: int

    @nn.compact
    def __call__(self, *inputs: Array) -> Array:
        hidden = nn.relu(nn.Dense(32)(jnp.concatenate(inputs, axis=-1)))
        return jnp.tanh(nn.Dense(self.actions)(hidden))


class Cloning(arl.Hierarchical):
    """Its low level copies the data's actions, whatever their advantage."""

    def networks(self) -> dict[str, tuple[nn.Module, int]]:
        networks = super().networks()
        return networks | {"low_actor": (SmallActor(self.action_size), networks["low_actor"][1])}

    def low_actor_loss(self, params: dict, slow: dict, batch: arl.Batch) -> Array:
        option = self.option(params, batch.state, batch.low_waypoint)
        return jnp.mean((self.run(params, "low_actor", batch.state, option) - batch.action) ** 2)
