"""One of the paper's agents after training, for use on raw observations."""

import functools
from collections.abc import Callable

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.typing import ArrayLike

from arl.agent import Weights, model_class
from arl.config import AgentConfig
from arl.model import Model
from arl.sampling import checked_observations
from envs.support.precision import matmul_precision


class Policy:
    """Observations and goals are [..., D], and broadcast against each other."""

    def __init__(
        self,
        config: AgentConfig,
        weights: Weights,
        action_size: int,
        model: type[Model] | None = None,
    ) -> None:
        self.config, self.weights = config, jax.device_put(weights)
        model = model_class(config, model or weights.model)
        self._model = model(config, len(weights.scaler.mean), action_size)

    def act(self, observations: ArrayLike, goals: ArrayLike) -> np.ndarray:
        """[..., A] The mean action, under a newly chosen option."""
        return self._call("act", observations, goals)

    def pursue(self, goals: ArrayLike) -> Callable[[np.ndarray], np.ndarray]:
        """Starts an episode for each goal. The result maps each step's observations to actions."""
        return functools.partial(self.act, goals=goals)

    def high_value(self, observations: ArrayLike, goals: ArrayLike) -> np.ndarray:
        return self._call("high_value", observations, goals).mean(axis=0)

    def low_value(self, observations: ArrayLike, waypoints: ArrayLike) -> np.ndarray:
        return self._call("low_value", observations, waypoints)

    def high_advantage(
        self, observations: ArrayLike, waypoints: ArrayLike, goals: ArrayLike
    ) -> np.ndarray:
        return self._call("high_advantage", observations, waypoints, goals)

    def follow(self, observations: ArrayLike, waypoints: ArrayLike) -> np.ndarray:
        """[..., A] The low level's mean action towards the given waypoints."""
        return self._call("follow", observations, waypoints)

    def steps(self, observations: ArrayLike, goals: ArrayLike) -> np.ndarray:
        return self._call("steps", observations, goals)

    def _call(self, method: str, *observations: ArrayLike) -> np.ndarray:
        size = self._model.observation_size
        inputs = [checked_observations(array, size) for array in observations]
        return np.asarray(_apply(self._model, method, self.weights, *inputs))


@functools.partial(jax.jit, static_argnums=(0, 1))
@matmul_precision()
def _apply(model: Model, method: str, weights: Weights, *observations: Array) -> Array:
    states = jnp.broadcast_arrays(*map(weights.scaler, observations))
    return getattr(model, method)(weights.params, *states)
