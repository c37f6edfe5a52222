"""A trained `plan` agent, for use on raw observations."""

import collections
import functools

import jax
import numpy as np
from jax import Array
from jax.typing import ArrayLike

from arl.option_search.agent import PlanWeights
from arl.option_search.candidates import CandidateOptions
from arl.option_search.config import PlanConfig
from arl.option_search.low_level import LowLevel
from arl.option_search.replanning import Replanner


class PlanPolicy:
    def __init__(self, config: PlanConfig, weights: PlanWeights, action_size: int) -> None:
        self.config, self.weights = config, weights
        self._candidates, self._network = (
            CandidateOptions.of(config, weights),
            LowLevel(config, action_size),
        )

    def pursue(self, goals: ArrayLike) -> "Episodes":
        """Starts an episode for each goal, [D] or [B, D]. Call the result once a step.

        It takes the observations and returns the actions.
        """
        return Episodes(self.config, self._candidates, self._network, goals)


class Episodes:
    """A batch of episodes in step. `replanners` holds each one's plans, and what came of them."""

    def __init__(
        self, config: PlanConfig, candidates: CandidateOptions, network: LowLevel, goals: ArrayLike
    ) -> None:
        self._weights, self._network = candidates.weights, network
        self._structure = jax.tree.map(np.asarray, candidates.weights.repertoire)
        scenes = self._structure.scene(self._rows(goals))
        self.replanners = [Replanner(config, candidates, self._structure, goal) for goal in scenes]
        self._gain = config.low_level.gain
        self._latest: collections.deque = collections.deque(maxlen=config.low_level.chunk)

    def __call__(self, observations: ArrayLike) -> np.ndarray:
        rows = self._rows(observations)
        scenes = self._structure.scene(rows)
        options = [
            replanner(scene) for replanner, scene in zip(self.replanners, scenes, strict=True)
        ]
        kinds, targets = map(np.array, zip(*options, strict=True))
        chunks = _chunks(self._network, self._weights, rows, kinds, targets)
        self._latest.appendleft(np.asarray(chunks))
        # Where the data pauses, the newest chunk alone would always put off moving on.
        actions = np.mean([chunks[:, age] for age, chunks in enumerate(self._latest)], axis=0)
        return np.clip(self._gain * actions, -1, 1).reshape(*np.shape(observations)[:-1], -1)

    def _rows(self, observations: ArrayLike) -> np.ndarray:
        size = len(self._structure.centre)
        if np.shape(observations)[-1:] != (size,):
            shape = np.shape(observations)
            raise ValueError(f"observations and goals must have shape (..., {size}), not {shape}")
        return np.reshape(np.asarray(observations, np.float32), (-1, size))


@functools.partial(jax.jit, static_argnums=0)
def _chunks(
    network: LowLevel, weights: PlanWeights, rows: Array, kinds: Array, targets: Array
) -> Array:
    """[B, chunk, A]"""
    act = functools.partial(network.apply, {"params": weights.low_level}, weights.repertoire)
    return jax.vmap(act)(rows, kinds, targets)[0]
