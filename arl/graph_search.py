"""Test-time graph search (TTGS, arXiv 2510.07257), which is not part of the ARL paper.

Landmarks are states from the dataset, and the edge between two is as long as the policy estimates.
The policy is led along the shortest path to its goal, one nearby landmark after another.
"""

import functools
from collections.abc import Callable
from typing import Annotated, Any, Protocol

import jax
import jax.numpy as jnp
import numpy as np
import scipy
from flax import struct
from jax import Array
from jax.typing import ArrayLike
from pydantic import Field

from arl.agent import Weights
from arl.sampling import Dataset
from envs.support.validation import Positive, Size, settings

_CANDIDATES_PER_LANDMARK = 10
_LONG_EDGE_BASE = 1000.0
_MAX_EXPONENT = 4  # With more, a float64 sum would lose the short edges beside a long one.
_PAIRS_AT_ONCE = 8192
_LOOKAHEAD = 16  # So many nodes of the path are considered as the next waypoint.


@settings
class GraphSearchConfig:
    enabled: bool = False  # Whether `arl-train` wraps its policy in the search.
    states: Annotated[int, Field(ge=2, le=20_000)] = 4000  # The number of landmarks.
    edge_length: Positive = 24.0  # τ: an edge of more steps costs exponentially more.
    reach: Positive = 48.0  # A waypoint is at most this many steps away.
    replan_every: Size = 50  # After so many steps, the best way onto the graph is found anew.


class WeightsWithLandmarks(Weights):
    """A run with graph search keeps its landmarks, so that it can play without its dataset."""

    landmarks: Array = struct.field(kw_only=True)  # [M, D] raw observations


def add_landmarks(key: Array, weights: Weights, dataset: Dataset, count: int) -> Weights:
    """Chooses landmarks by farthest-point sampling, so that rarely visited places get one too."""
    size = count * _CANDIDATES_PER_LANDMARK
    candidates = dataset.observations[jax.random.randint(key, (size,), 0, len(dataset.ends))]
    scaled = weights.scaler(candidates)

    def take_farthest(gaps: Array, _: None) -> tuple[Array, Array]:
        chosen = jnp.argmax(gaps)
        return jnp.minimum(gaps, jnp.sum((scaled - scaled[chosen]) ** 2, axis=-1)), chosen

    _, chosen = jax.lax.scan(take_farthest, jnp.full(size, jnp.inf), length=count)
    return WeightsWithLandmarks(**vars(weights), landmarks=candidates[chosen])


class ShortRangePolicy(Protocol):
    """What the search needs of a policy. The arguments are [..., D], and broadcast."""

    def act(self, observations: np.ndarray, goals: np.ndarray) -> np.ndarray: ...

    def steps(self, observations: np.ndarray, goals: np.ndarray) -> np.ndarray: ...


class GraphSearch:
    """Wraps a policy. `pursue` searches, and every other attribute is the wrapped policy's."""

    def __init__(
        self, policy: ShortRangePolicy, landmarks: ArrayLike, config: GraphSearchConfig
    ) -> None:
        self.policy, self.landmarks, self._config = policy, np.asarray(landmarks), config

    def __getattr__(self, name: str) -> Any:
        return getattr(object.__getattribute__(self, "policy"), name)

    def pursue(self, goals: ArrayLike) -> Callable[[np.ndarray], np.ndarray]:
        """Starts an episode for each goal. The result maps each step's observations to actions."""
        goals = np.atleast_2d(np.asarray(goals))
        cost_to_go, successors = self._shortest_paths(goals)
        episodes, goal_node = np.arange(len(goals)), len(self.landmarks)
        step, node = 0, np.zeros_like(episodes)

        def act(observations: np.ndarray) -> np.ndarray:
            nonlocal step, node
            states = np.atleast_2d(observations)
            if step % self._config.replan_every == 0:
                node = np.argmin(self._costs(states, self.landmarks) + cost_to_go, axis=1)
            ahead = [node]
            for _ in range(_LOOKAHEAD - 1):
                ahead.append(successors[episodes, ahead[-1]])
            path = np.stack(ahead, axis=1)
            is_goal = (path == goal_node)[..., None]
            places = np.where(is_goal, goals[:, None], self.landmarks[path % goal_node])
            steps = self.policy.steps(states[:, None], places)
            nearest = np.argmin(steps, axis=1)
            step, node = step + 1, path[episodes, nearest]
            # The waypoint is the farthest node within reach, and at least the one past the nearest.
            in_reach = np.where(steps <= self._config.reach, np.arange(_LOOKAHEAD), 0)
            chosen = np.clip(in_reach.max(axis=1), nearest + 1, _LOOKAHEAD - 1)
            waypoints = places[episodes, chosen].reshape(np.shape(observations))
            return self.policy.act(observations, waypoints)

        return act

    @functools.cached_property
    def _edges(self) -> np.ndarray:
        return self._costs(self.landmarks, self.landmarks)

    def _costs(self, states: np.ndarray, goals: np.ndarray) -> np.ndarray:
        """[states, goals] Long edges are the least reliable, so they cost a penalty."""
        rows, length = max(_PAIRS_AT_ONCE // len(goals), 1), self._config.edge_length
        blocks = np.split(states[:, None], range(rows, len(states), rows))
        steps = np.maximum(np.concatenate([self.policy.steps(b, goals) for b in blocks]), 1.0)
        penalty = _LONG_EDGE_BASE ** np.minimum(steps / length, _MAX_EXPONENT)
        return np.where(steps > length, steps * penalty, steps)

    def _shortest_paths(self, goals: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """By goal: each landmark's cost [B, M], and each node's successor. Node M is the goal."""
        count = len(self.landmarks)
        # Dijkstra runs backwards from the goals, which join as nodes with no edges leading out.
        edges = np.zeros((count + len(goals),) * 2)
        edges[:count] = np.hstack([self._edges, self._costs(self.landmarks, goals)])
        costs, successors = scipy.sparse.csgraph.dijkstra(
            scipy.sparse.csr_array(edges.T),
            indices=count + np.arange(len(goals)),
            return_predecessors=True,
        )
        successors[:, count] = count
        return costs[:, :count], np.minimum(successors[:, : count + 1], count)
