"""The diagnosis of a maze, on policies whose faults are known."""

import numpy as np

from envs.ogbench.evaluation import Evaluator
from envs.ogbench.tasks import TASKS
from experiments.arl_runs.maze_diagnosis import MazeCells, diagnose

TASK = TASKS["pointmaze-medium-navigate-v0"]


class Oracle:
    """It knows the maze, and walks straight to its waypoint."""

    def high_value(self, states, goals):
        maze = MazeCells.of(TASK)
        here, there = (
            np.linalg.norm(points[..., None, :] - maze.centres, axis=-1).argmin(axis=-1)
            for points in (states, goals)
        )
        return -maze.distances[here, there]

    def high_advantage(self, states, waypoints, goals):
        return self.high_value(waypoints, goals) - self.high_value(states, goals)

    def follow(self, states, waypoints):
        return np.clip(waypoints - states, -1, 1)


class BlindToWalls(Oracle):
    def high_value(self, states, goals):
        return -np.linalg.norm(goals - states, axis=-1)


class Contrary(Oracle):
    def high_advantage(self, *points):
        return -super().high_advantage(*points)

    def follow(self, *points):
        return -super().follow(*points)


def test_each_fault_shows_in_its_own_figure():
    evaluator = Evaluator(TASK, max_steps=300)
    right, blind, contrary = (
        diagnose(kind(), TASK, evaluator, episodes=2) for kind in (Oracle, BlindToWalls, Contrary)
    )
    assert right.pop("value_correlation") > 0.999
    assert set(right.values()) == {100}
    assert blind["value_correlation"] < 0.95
    assert 0 < blind["value_leads_to_goal"] < 90
    assert blind["low_level_success"] == 100
    assert contrary["value_leads_to_goal"] == 100
    assert contrary["advantage_sign"] == contrary["low_level_success"] == 0
