"""A trained agent, for use on raw observations."""

import functools
from collections.abc import Callable

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.typing import ArrayLike

from arl.agent import Weights, model_class
from arl.config import AgentConfig
from arl.graph_search import Guide, LandmarkGraph, steps_from_values
from arl.model import Model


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
        self._model = model_class(config, model or weights.model)(
            config, weights.landmarks.shape[1], action_size
        )

    def act(self, observations: ArrayLike, goals: ArrayLike) -> np.ndarray:
        """[..., A] The mean action under a new option, without graph search."""
        return self._call("act", observations, goals)

    def high_value(self, observations: ArrayLike, goals: ArrayLike) -> np.ndarray:
        return self._call("high_value", observations, goals).mean(axis=0)

    def low_value(self, observations: ArrayLike, waypoints: ArrayLike) -> np.ndarray:
        return self._call("low_value", observations, waypoints)

    def pursue(self, goals: ArrayLike) -> Callable[[np.ndarray], np.ndarray]:
        """Starts an episode for each goal, [D] or [B, D]. Call the result once a step.

        It takes the observations and returns the actions, with graph search if that is enabled.
        """
        if not self.config.graph_search.enabled:
            return functools.partial(self.act, goals=goals)
        guide = Guide(self._graph, np.atleast_2d(np.asarray(goals)))

        def act(observations: np.ndarray) -> np.ndarray:
            waypoints = guide(np.atleast_2d(observations))
            return self.act(observations, waypoints.reshape(np.shape(observations)))

        return act

    @functools.cached_property
    def _graph(self) -> LandmarkGraph:
        def steps(states: np.ndarray, goals: np.ndarray) -> np.ndarray:
            # Take the more pessimistic head, since one false shortcut would spoil a path.
            values = self._call("high_value", states, goals).min(axis=0)
            return steps_from_values(values, self.config.discount, self.config.value_steps)

        return LandmarkGraph(self.config.graph_search, steps, np.asarray(self.weights.landmarks))

    def _call(self, method: str, observations: ArrayLike, goals: ArrayLike) -> np.ndarray:
        inputs = [np.asarray(array, np.float32) for array in (observations, goals)]
        size = self._model.observation_size
        if any(array.shape[-1:] != (size,) for array in inputs):
            shapes = " and ".join(str(array.shape) for array in inputs)
            raise ValueError(f"observations and goals must have shape (..., {size}), not {shapes}")
        return np.asarray(_apply(self._model, method, self.weights, *inputs))


@functools.partial(jax.jit, static_argnums=(0, 1))
def _apply(model: Model, method: str, weights: Weights, observations: Array, goals: Array) -> Array:
    pair = jnp.broadcast_arrays(weights.scaler(observations), weights.scaler(goals))
    return getattr(model, method)(weights.params, *pair)
