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
from arl.networks import (
    DistanceValue,
    Mlp,
    Values,
    WavesActor,
    actor_mlp,
    bearing,
    length_normalise,
)
from arl.sampling import Batch, Dataset, Scaler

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

    def high_advantage(self, params: Params, state: Array, waypoint: Array, goal: Array) -> Array:
        """[...] How much heading for the waypoint is expected to help in reaching the goal."""
        after, before = (self.high_value(params, at, goal).mean(axis=0) for at in (waypoint, state))
        return after - before

    def steps(self, params: Params, state: Array, goal: Array) -> Array:
        """[...] The estimated number of steps to the goal, from V = −(1 − γ^d) / (1 − γ).

        The lowest head counts, since one false shortcut would spoil a whole path.
        """
        value, discount = self.high_value(params, state, goal).min(0), self.config.high_discount
        backups = jnp.log(jnp.clip(1 + (1 - discount) * value, 1e-6, 1)) / jnp.log(discount)
        return self.config.value_steps * backups

    def follow(self, params: Params, state: Array, waypoint: Array) -> Array:
        """The action that heads for a given waypoint, which takes the place of a high level."""
        return self.act(params, state, waypoint)

    def init(self, key: Array) -> Params:
        networks = self.networks()
        keys = jax.random.split(key, len(networks))
        params = {
            name: network.init(key, jnp.zeros(inputs))["params"]
            for key, (name, (network, inputs)) in zip(keys, networks.items(), strict=True)
        }
        units = {"step_units": jnp.ones(self.observation_size)} if self.config.step_units else {}
        return params | units

    def measure(self, dataset: Dataset, scaler: Scaler) -> Params:
        """The parameters that are measured on the data and not trained. They replace `init`'s."""
        return {"step_units": dataset.step_units(scaler)} if self.config.step_units else {}

    def run(self, params: Params, name: str, *inputs: Array) -> Array:
        network, _ = self.networks()[name]
        return network.bind({"params": params[name]})(*inputs)

    def _values(self, heads: int) -> Values:
        return Values(self.config.value_net, heads, self.config.value_scale)

    def _actor(self, outputs: int) -> Mlp:
        return actor_mlp(self.config.actor_net, outputs)

    # The three networks that see the goal have a second form each, which learns in fewer updates.

    def _goal_value(self, heads: int) -> nn.Module:
        config = self.config
        if config.distance.enabled:
            return DistanceValue(config.distance, config.waves, config.discount, config.value_steps)
        return self._values(heads)

    def _goal_actor(self, outputs: int) -> tuple[nn.Module, int]:
        """The network of the actor that sees the goal, and the size of `_actor_inputs`."""
        config, size = self.config, self.observation_size
        inputs = size + (config.distance.size + 1 if config.distance.enabled else size)
        inputs += size if config.goal_direction else 0
        if config.waves.count:
            return WavesActor(config.actor_net, outputs, config.waves, size), inputs
        return self._actor(outputs), inputs

    def _actor_inputs(self, params: Params, state: Array, goal: Array) -> list[Array]:
        """The state and the goal. Where the value is a distance, the goal is as that sees it."""
        here, there = self._in_steps(params, state), self._in_steps(params, goal)
        seen = there
        if self.config.distance.enabled:
            seen = bearing(self._displacement(jax.lax.stop_gradient(params), state, goal))
        direction = [length_normalise(there - here)] if self.config.goal_direction else []
        return [here, seen, *direction]

    def _displacement(self, params: Params, state: Array, goal: Array) -> Array:
        """e(g) − e(s), of the value that is a distance."""
        name = "high_value" if "high_value" in params else "value"
        value = self.networks()[name][0].bind({"params": params[name]})
        return value.displacement(self._in_steps(params, state), self._in_steps(params, goal))

    def _in_steps(self, params: Params, state: Array) -> Array:
        if not self.config.step_units:
            return state
        return state * jax.lax.stop_gradient(params["step_units"])

    def _goal_critic(self, choice_size: int) -> tuple[nn.Module, int]:
        """The network of a critic of options or of actions, and the size of its input."""
        size = self.observation_size
        if self.config.critic_through_value:
            return actor_mlp(self.config.value_net, size), size + choice_size
        return self._values(2), 2 * size + choice_size

    def _value_after(
        self, params: Params, critic: str, state: Array, goal: Array, choice: Array
    ) -> Array:
        """[heads, ...] V(s + f(s, choice), g), where the network f alone takes gradients.

        An advantage is a small difference of large values. This critic shares the value's errors,
        so they cancel, where those of two separate networks would add.
        """
        predicted = state + self.run(params, critic, state, choice)
        return self.high_value(jax.lax.stop_gradient(params), predicted, goal)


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
