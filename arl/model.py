"""The interface of an agent's networks and losses, which a user's variant overrides."""

import abc
import dataclasses
from collections.abc import Callable
from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp
import optax
from jax import Array

from arl import losses
from arl.config import ActorConfig, AgentConfig
from arl.networks import Mlp, Values
from arl.sampling import Batch

Params = dict[str, Any]  # The parameters of each network, by its name.
Metrics = dict[str, Array]
# (params, target_params, batch) -> loss. Each loss stops its gradients itself.
Loss = Callable[[Params, Params, Batch], Array]


@dataclasses.dataclass(frozen=True)
class Model(abc.ABC):
    """An agent's networks and losses. States and goals are [..., D], already scaled."""

    config: AgentConfig
    observation_size: int
    action_size: int

    @abc.abstractmethod
    def networks(self) -> dict[str, tuple[nn.Module, int]]:
        """Each network by name, with the size of its input."""

    @abc.abstractmethod
    def target_networks(self) -> tuple[str, ...]:
        """The names of the networks that have a slowly moving target copy."""

    @abc.abstractmethod
    def losses(self) -> dict[str, Loss]:
        """One loss for each equation of the paper. Training minimises their sum."""

    @abc.abstractmethod
    def act(self, params: Params, state: Array, goal: Array) -> Array:
        """The policy's mean, clipped to [-1, 1]."""

    @abc.abstractmethod
    def high_value(self, params: Params, state: Array, goal: Array) -> Array:
        """[heads, ...] The value that spans the whole task."""

    def low_value(self, params: Params, state: Array, waypoint: Array) -> Array:
        """[...] The value that guides actions. By default it is the high-level value."""
        return self.high_value(params, state, waypoint).mean(axis=0)

    def init(self, key: Array) -> Params:
        networks = self.networks()
        keys = jax.random.split(key, len(networks))
        return {
            name: network.init(key, jnp.zeros(inputs))["params"]
            for key, (name, (network, inputs)) in zip(keys, networks.items(), strict=True)
        }

    def run(self, params: Params, name: str, *inputs: Array) -> Array:
        network, _ = self.networks()[name]
        return network.bind({"params": params[name]})(*inputs)

    def _values(self, heads: int) -> Values:
        return Values(self.config.value_net, heads, self.config.value_scale)

    def _actor(self, outputs: int) -> Mlp:
        return Mlp(self.config.actor_net, outputs, is_actor=True)


def actor_loss(
    config: ActorConfig,
    mean: Array,
    action: Array,
    advantage: Callable[[], Array],
    value_of: Callable[[Array], Array],
) -> Array:
    """AWR on the data's `advantage`, or DDPG+BC on the `value_of` the policy's own choice."""
    if config.loss == "awr":
        return losses.awr_loss(mean, action, advantage(), config.alpha)
    return losses.ddpgbc_loss(mean, action, value_of(mean), config.alpha)


def gradient_step(
    named_losses: Callable[[Params], Metrics],
    optimiser: optax.GradientTransformation,
    params: Params,
    optimiser_state: optax.OptState,
) -> tuple[Params, optax.OptState, Metrics]:
    """Takes one step down the sum of the losses, and reports each as `loss/NAME`."""

    def total(params: Params) -> tuple[Array, Metrics]:
        terms = {f"loss/{name}": loss for name, loss in named_losses(params).items()}
        return jnp.stack(list(terms.values())).sum(), terms

    gradients, terms = jax.grad(total, has_aux=True)(params)
    steps, optimiser_state = optimiser.update(gradients, optimiser_state, params)
    return optax.apply_updates(params, steps), optimiser_state, terms
