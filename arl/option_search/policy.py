"""The `plan` agent after training, for use on raw observations."""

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
from arl.sampling import checked_observations
from envs.support.precision import matmul_precision


class PlanPolicy:
    def __init__(self, config: PlanConfig, weights: PlanWeights, action_size: int) -> None:
        self.config, self.weights = config, jax.device_get(weights)
        self.candidates = CandidateOptions.of(config, weights)
        self.low_level = LowLevel(config, action_size)

    def pursue(self, goals: ArrayLike) -> "Episodes":
        """Starts an episode for each goal. The result maps each step's observations to actions."""
        return Episodes(self, goals)


class Episodes:
    """A batch of episodes. `replanners` holds the plans of each, and what came of them."""

    def __init__(self, policy: PlanPolicy, goals: ArrayLike) -> None:
        self._policy, self._structure = policy, policy.weights.structure
        scenes = self._structure.scene(self._rows(goals))
        self.replanners = [Replanner(policy.config, policy.candidates, goal) for goal in scenes]
        self._chunks: collections.deque = collections.deque(maxlen=policy.config.low_level.chunk)

    def __call__(self, observations: ArrayLike) -> np.ndarray:
        policy, rows = self._policy, self._rows(observations)
        options = map(Replanner.current_option, self.replanners, self._structure.scene(rows))
        kinds, targets = map(np.array, zip(*options, strict=True))
        newest = _action_chunks(policy.low_level, policy.candidates.weights, rows, kinds, targets)
        self._chunks.appendleft(np.asarray(newest))
        # Temporal ensembling: where the data pauses, the newest chunk alone would never move on.
        mean = np.mean([chunk[:, age] for age, chunk in enumerate(self._chunks)], axis=0)
        actions = np.clip(policy.config.low_level.gain * mean, -1, 1)
        return actions.reshape(*np.shape(observations)[:-1], -1)

    def _rows(self, observations: ArrayLike) -> np.ndarray:
        size = len(self._structure.centre)
        return checked_observations(observations, size).reshape(-1, size)


@functools.partial(jax.jit, static_argnums=0)
@matmul_precision()
def _action_chunks(
    network: LowLevel, weights: PlanWeights, rows: Array, kinds: Array, targets: Array
) -> Array:
    """[B, chunk, A] The next few actions of each episode."""
    act = functools.partial(network.apply, {"params": weights.low_level}, weights.structure)
    return jax.vmap(act)(rows, kinds, targets)[0]
