"""Test-time graph search (TTGS, arXiv 2510.07257), from dataset states and learned values alone."""

from collections.abc import Callable

import numpy as np
import scipy  # it loads a submodule when that is first used

from arl.config import GraphSearchConfig

# (states [..., D], goals [..., D]), which broadcast -> [...] estimated steps.
Steps = Callable[[np.ndarray, np.ndarray], np.ndarray]

_LONG_EDGE_BASE = 1000.0
_MAX_EXPONENT = 4  # a few more, and a float64 sum would lose the short edges beside a long one
_PAIRS_AT_ONCE = 8192
_WINDOW = 16  # waypoints ahead that are looked at in each step


def steps_from_values(values: np.ndarray, discount: float, value_steps: int) -> np.ndarray:
    """Inverts V = −(1 − γ^d) / (1 − γ), where one unit of d is `value_steps` steps."""
    remaining = np.clip(1 + (1 - discount) * np.asarray(values, float), 1e-6, 1)
    return value_steps * np.log(remaining) / np.log(discount)


def edge_costs(steps: np.ndarray, edge_length: float) -> np.ndarray:
    """Long edges are the least reliable, so a chain of short ones is preferred. None is free."""
    steps = np.maximum(steps, 1.0)
    penalty = _LONG_EDGE_BASE ** np.minimum(steps / edge_length, _MAX_EXPONENT)
    return np.where(steps > edge_length, steps * penalty, steps)


class LandmarkGraph:
    """Built once for a set of weights, and shared by all episodes."""

    def __init__(self, config: GraphSearchConfig, steps: Steps, landmarks: np.ndarray) -> None:
        self.config, self.steps, self.landmarks = config, steps, landmarks
        self._edges = self.costs(landmarks, landmarks)

    def costs(self, states: np.ndarray, goals: np.ndarray) -> np.ndarray:
        """[states, goals]"""
        rows = max(_PAIRS_AT_ONCE // len(goals), 1)
        blocks = [
            self.steps(states[i : i + rows, None], goals) for i in range(0, len(states), rows)
        ]
        return edge_costs(np.concatenate(blocks), self.config.edge_length)

    def ways_to(self, goals: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """[B, M] By goal and landmark: the cheapest cost, and the next stop (M is the goal)."""
        count = len(self.landmarks)
        # Dijkstra runs backwards from the goals, which join as nodes with no edges leading out.
        edges = np.zeros((count + len(goals),) * 2)
        edges[:count] = np.hstack([self._edges, self.costs(self.landmarks, goals)])
        costs, following = scipy.sparse.csgraph.dijkstra(
            scipy.sparse.csr_array(edges.T),
            indices=count + np.arange(len(goals)),
            return_predecessors=True,
        )
        return costs[:, :count], np.minimum(following[:, :count], count)


class Guide:
    """Hands each of a batch of episodes the farthest stop on its path that is within reach."""

    def __init__(self, graph: LandmarkGraph, goals: np.ndarray) -> None:
        self._graph, self._goals = graph, goals
        self._cost_to_go, following = graph.ways_to(goals)
        self._goal_node = len(graph.landmarks)
        self._following = np.pad(following, ((0, 0), (0, 1)), constant_values=self._goal_node)
        self._episodes = np.arange(len(goals))
        self._calls = 0

    def __call__(self, states: np.ndarray) -> np.ndarray:
        graph = self._graph
        if self._calls % graph.config.replan_every == 0:
            self._stop = np.argmin(graph.costs(states, graph.landmarks) + self._cost_to_go, axis=1)
        self._calls += 1
        ahead = [self._stop]
        for _ in range(_WINDOW - 1):
            ahead.append(self._following[self._episodes, ahead[-1]])
        stops = np.stack(ahead, axis=1)
        is_goal = (stops == self._goal_node)[..., None]
        places = np.where(is_goal, self._goals[:, None], graph.landmarks[stops % self._goal_node])
        steps = graph.steps(states[:, None], places)
        nearest = np.argmin(steps, axis=1)
        self._stop = stops[self._episodes, nearest]
        # Even if nothing is within reach, head on: the stop after the nearest.
        farthest = np.max(np.arange(_WINDOW) * (steps <= graph.config.reach), axis=1)
        return places[self._episodes, np.maximum(farthest, np.minimum(nearest + 1, _WINDOW - 1))]
