"""Variants of three agents, with their losses and networks changed."""

from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp
from jax import Array

import arl
import goalzero


def absolute_error(value: Array, target: Array) -> Array:
    return jnp.abs(value - jax.lax.stop_gradient(target))


class BoundedValue(goalzero.PolicyValueNetwork):
    def value(self, latent: Array) -> Array:
        return 2 * jnp.tanh(super().value(latent) / 2)


class Robust(goalzero.RolloutSearch):
    """Its value is bounded, and learns from absolute errors."""

    losses = goalzero.Losses(value=absolute_error)

    def high_network(self) -> nn.Module:
        return BoundedValue(self.config)


class SpreadSubgoals(goalzero.GoalZero):
    """The paper's agent with one more loss, which keeps the subgoals' embeddings apart."""

    def high_loss(
        self, training: Any, source: Any, weights: dict, targets: dict, key: Array
    ) -> tuple[Array, dict[str, Array]]:
        loss, terms = super().high_loss(training, source, weights, targets, key)
        embeddings = weights["params"]["embeddings"]
        overlap = jnp.mean(jnp.triu(embeddings @ embeddings.T, k=1) ** 2)
        return loss + 0.1 * overlap, terms | {"overlap": overlap}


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

    def low_actor_loss(self, params: dict, target_params: dict, batch: arl.Batch) -> Array:
        option = self.option(params, batch.state, batch.low_waypoint)
        return jnp.mean((self.run(params, "low_actor", batch.state, option) - batch.action) ** 2)
