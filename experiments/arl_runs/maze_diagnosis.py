"""Which part of an agent fails on a maze, judged by the maze's true distances.

Success needs a value that leads to the goal, an advantage that agrees with it, and a low level that
reaches its waypoints. Each is measured here without the others. No agent ever sees the map.
"""

import dataclasses
import functools
from collections.abc import Callable

import numpy as np
import scipy

from arl import Policy
from envs.ogbench import simulator
from envs.ogbench.evaluation import Evaluator
from envs.ogbench.tasks import Task


@dataclasses.dataclass(frozen=True)
class MazeCells:
    """The free cells of a maze."""

    centres: np.ndarray  # [cells, 2]
    distances: np.ndarray  # [cells, cells] The number of cells to walk, without teleports.

    @staticmethod
    @functools.cache
    def of(task: Task) -> "MazeCells":
        maze = simulator.make_simulator(task).unwrapped
        cells = simulator.free_cells(maze)
        maps = [simulator.walking_distances(maze, cell) for cell in cells]
        distances = [[walk[cell] for cell in cells] for walk in maps]
        return MazeCells(np.array([maze.ij_to_xy(cell) for cell in cells]), np.array(distances))

    def best_neighbours(self, values: np.ndarray) -> np.ndarray:
        """[cell, goal] -> [cell, goal] The adjacent cell of highest value. A goal keeps itself."""
        choices = np.where((self.distances == 1)[..., None], values, -np.inf).argmax(axis=1)
        np.fill_diagonal(choices, np.arange(len(choices)))
        return choices

    def true_waypoints(self, observations: np.ndarray, goals: np.ndarray) -> np.ndarray:
        """Each goal, moved to the centre of the next cell on the way, unless that is its own."""
        here, there = (
            scipy.spatial.distance.cdist(states[:, :2], self.centres).argmin(axis=1)
            for states in (observations, goals)
        )
        following = np.where(self.distances[here] == 1, self.distances[there], np.inf).argmin(1)
        is_far = self.distances[here, there] > 1
        waypoints = goals.copy()
        waypoints[is_far, :2] = self.centres[following[is_far]]
        return waypoints


def diagnose(policy: Policy, task: Task, evaluator: Evaluator, episodes: int) -> dict[str, float]:
    """docs/arl.md defines the figures. All but the correlation are in percent."""
    maze = MazeCells.of(task)

    def follow_true_waypoints(goals: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
        return lambda states: policy.follow(states, maze.true_waypoints(states, goals))

    rollouts = evaluator.validation(follow_true_waypoints, episodes)
    # An ant or a humanoid has the same pose in every cell.
    states = np.tile(rollouts[0].goal, (len(maze.centres), 1))
    states[:, :2] = maze.centres
    values = np.stack([policy.high_value(state, states) for state in states])
    origins, neighbours = np.nonzero(maze.distances == 1)
    advantages = [
        policy.high_advantage(states[origin], states[neighbour], states)
        for origin, neighbour in zip(origins, neighbours, strict=True)
    ]
    is_progress = maze.distances[neighbours] < maze.distances[origins]
    return {
        "value_correlation": _rank_correlation(-values, maze.distances),
        "value_leads_to_goal": _percent(_ascent_arrives(maze, values)),
        "advantage_sign": _percent((np.stack(advantages) > 0) == is_progress),
        "low_level_success": _percent(np.array([rollout.success for rollout in rollouts])),
    }


def describe_diagnosis(per_seed: list[dict[str, float]]) -> str:
    means = {name: float(np.mean([seed[name] for seed in per_seed])) for name in per_seed[0]}
    return (
        "The value has a rank correlation of {value_correlation:.2f} with the true distance, and "
        "leads to the goal for {value_leads_to_goal:.0f}% of pairs of cells. The advantage has the "
        "right sign for {advantage_sign:.0f}% of moves. Given true waypoints, the low level "
        "succeeds in {low_level_success:.0f}% of episodes."
    ).format(**means)


def _ascent_arrives(maze: MazeCells, values: np.ndarray) -> np.ndarray:
    """For all pairs of different cells: whether steps to the best neighbour end at the goal."""
    following = maze.best_neighbours(values)
    cells, goals = np.nonzero(maze.distances > 0)
    for _ in maze.centres:  # A longer walk has gone round in a circle.
        cells = following[cells, goals]
    return cells == goals


def _rank_correlation(first: np.ndarray, second: np.ndarray) -> float:
    """Spearman's ρ, or 0 where it is undefined because `first` is constant or not finite."""
    if not np.ptp(first) > 0:
        return 0.0
    return float(scipy.stats.spearmanr(first.ravel(), second.ravel()).statistic)


def _percent(flags: np.ndarray) -> float:
    return 100 * float(flags.mean())
