"""The six agents with waypoints at rests. docs/arl.md says why each change is made."""

import flax.linen as nn
import jax
import jax.numpy as jnp
from jax import Array
from jax.lax import stop_gradient

from arl.encoding import Encoding
from arl.flat import Flat
from arl.hierarchical import Hierarchical
from arl.losses import awr_weight, mixture_negative_log_likelihood
from arl.model import Model, Params
from arl.networks import MixtureActor, Mlp, length_normalise, soft_normalise
from arl.sampling import Batch, Dataset, Scaler

_LARGEST_LOG_WEIGHT = 1.5


class Encoded(Model):
    """An agent whose networks see states through an `Encoding`."""

    def init(self, key: Array) -> Params:
        blank = jnp.zeros(self.observation_size)
        encoding = {"scaler": Scaler(blank, blank), "encoding": Encoding.blank(len(blank))}
        return super().init(key) | encoding

    def measure(self, dataset: Dataset, scaler: Scaler) -> Params:
        if dataset.encoding is None:
            raise ValueError("with rests.enabled, pass the dataset through arl.with_rests first")
        return {"scaler": scaler, "encoding": dataset.encoding}

    def gap(self, params: Params, state: Array, goal: Array) -> Array:
        return _encoding(params).gap(_raw(params, state), _raw(params, goal))

    def relations(self, params: Params, state: Array) -> Array:
        return _encoding(params).relations(_raw(params, state))

    @property
    def relations_size(self) -> int:
        size = self.observation_size
        return jax.eval_shape(lambda: Encoding.blank(size).relations(jnp.zeros(size))).size


class EncodedFlat(Encoded, Flat):
    """IQL has no waypoints, so it gets only the encoding."""

    def networks(self) -> dict[str, tuple[nn.Module, int]]:
        inputs = 3 * self.observation_size + self.relations_size
        return {
            "value": (self._values(1), inputs),
            "critic": (self._values(2), inputs + self.action_size),
            "actor": (self._actor(self.action_size), inputs),
        }

    def actor(self, params: Params, state: Array, goal: Array) -> Array:
        return self.run(params, "actor", *self._inputs(params, state, goal))

    def high_value(self, params: Params, state: Array, goal: Array) -> Array:
        return self.run(params, "value", *self._inputs(params, state, goal))

    def critic(self, params: Params, state: Array, goal: Array, action: Array) -> Array:
        return self.run(params, "critic", *self._inputs(params, state, goal), action)

    def _inputs(self, params: Params, state: Array, goal: Array) -> tuple[Array, ...]:
        return state, self.relations(params, state), self.gap(params, state, goal)


class RestToRest(Encoded, Hierarchical):
    """The high level sees only the goal entries, and one of its steps is a whole option."""

    def networks(self) -> dict[str, tuple[nn.Module, int]]:
        config, spec, size = self.config, self.spec, self.observation_size
        option = config.option_size if spec.option_trainer else size
        low = size + self.relations_size + option
        seen = option if self._value_sees_option else 2 * size
        networks: dict[str, tuple[nn.Module, int]] = {
            "high_value": (self._values(2), size + seen),
            "high_actor": (MixtureActor(config.actor_net, config.rests.modes, option), 3 * size),
            "low_value": (Mlp(config.value_net, 1), low),
            "low_actor": (self._actor(config.rests.chunk * self.action_size), low),
        }
        if spec.option_trainer:
            networks["option"] = (
                Mlp(config.option_net, option),
                (2 if spec.relative else 3) * size,
            )
        return networks

    def target_networks(self) -> tuple[str, ...]:
        return ("high_value",)

    def act(self, params: Params, state: Array, goal: Array) -> Array:
        log_weights, means = self.high_modes(params, state, goal)
        likeliest = jnp.take_along_axis(means, log_weights.argmax(axis=-1)[..., None, None], -2)
        return self._first_action(params, state, self._as_option(likeliest[..., 0, :]))

    def follow(self, params: Params, state: Array, waypoint: Array) -> Array:
        return self._first_action(params, state, self.option(params, state, waypoint))

    def _first_action(self, params: Params, state: Array, option: Array) -> Array:
        actions = self.run(params, "low_actor", state, self.relations(params, state), option)
        return jnp.clip(self.config.rests.gain * actions[..., : self.action_size], -1, 1)

    def option(self, params: Params, state: Array, waypoint: Array) -> Array:
        if self.spec.option_trainer is None:  # In tolerances, it is as exact as a learned option.
            encoding = _encoding(params)
            return (_raw(params, waypoint) - encoding.mean) * encoding.per_tolerance
        gap = self.gap(params, state, waypoint)
        if self.spec.relative:
            return soft_normalise(self.run(params, "option", gap))
        return length_normalise(self.run(params, "option", _goal_entries(params, state), gap))

    def high_value(self, params: Params, state: Array, goal: Array) -> Array:
        seen = (self.option if self._value_sees_option else self.gap)(params, state, goal)
        return self.run(params, "high_value", _goal_entries(params, state), seen)

    def high_modes(self, params: Params, state: Array, goal: Array) -> tuple[Array, Array]:
        inputs = _goal_entries(params, state), self.gap(params, state, goal)
        return self.networks()["high_actor"][0].bind({"params": params["high_actor"]})(*inputs)

    def high_advantage(self, params: Params, state: Array, waypoint: Array, goal: Array) -> Array:
        """The fall in the number of options left, which is alike for near and far goals."""
        return self.steps(params, state, goal) - self.steps(params, waypoint, goal)

    def low_value(self, params: Params, state: Array, waypoint: Array) -> Array:
        """Minus the logarithm of the number of steps that the data takes to the waypoint."""
        trains_option = self.spec.option_trainer == "low_value"
        option = self.option(params if trains_option else stop_gradient(params), state, waypoint)
        return self.run(params, "low_value", state, self.relations(params, state), option)[..., 0]

    def high_actor_loss(self, params: Params, target_params: Params, batch: Batch) -> Array:
        """Eq. 6, for a mixture. One Gaussian would aim between two good options."""
        frozen, state, goal = stop_gradient(params), batch.state, batch.actor_goal
        advantage = self.high_advantage(frozen, state, batch.high_waypoint, goal)
        errors = mixture_negative_log_likelihood(
            *self.high_modes(params, state, goal),
            self.option(frozen, state, batch.high_waypoint),
            self.config.rests.option_noise,
        )
        return jnp.average(errors, weights=awr_weight(advantage, self.config.high_actor.alpha))

    def low_value_loss(self, params: Params, target_params: Params, batch: Batch) -> Array:
        """V_l regresses to the Monte Carlo return."""
        return jnp.mean(self._low_advantage(params, batch) ** 2)

    def low_actor_loss(self, params: Params, target_params: Params, batch: Batch) -> Array:
        """Eq. 4, on the absolute error of the next few actions, and with noise on the inputs."""
        rests, frozen = self.config.rests, stop_gradient(params)
        trains_option = self.spec.option_trainer == "low_actor"
        option = self.option(params if trains_option else frozen, batch.state, batch.low_waypoint)
        state_key, option_key = jax.random.split(batch.key)
        actions = self.run(
            params,
            "low_actor",
            batch.state + rests.state_noise * jax.random.normal(state_key, batch.state.shape),
            self.relations(params, batch.state),
            option + rests.option_noise * jax.random.normal(option_key, option.shape),
        )
        errors = jnp.abs(actions - batch.next_actions.reshape(actions.shape)).mean(axis=-1)
        log_weights = self.config.low_actor.alpha * self._low_advantage(frozen, batch)
        return errors @ nn.softmax(jnp.minimum(log_weights, _LARGEST_LOG_WEIGHT))

    def _low_advantage(self, params: Params, batch: Batch) -> Array:
        """How much quicker than usual the data was. As a ratio, it suits options of any length."""
        usual = self.low_value(params, batch.state, batch.low_waypoint)
        return -jnp.log(batch.low_waypoint_steps) - usual


def _encoding(params: Params) -> Encoding:
    return stop_gradient(params["encoding"])


def _raw(params: Params, state: Array) -> Array:
    scaler = stop_gradient(params["scaler"])
    return state * scaler.spread + scaler.mean


def _goal_entries(params: Params, state: Array) -> Array:
    return _encoding(params).goal_entries(_raw(params, state))
