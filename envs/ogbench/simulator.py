"""OGBench's environments, made repeatable."""

import contextlib
import functools
import importlib.util
import os
import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np

from envs.ogbench.tasks import Task
from envs.support.validation import InputError, Json

Simulator = Any  # This is a Gymnasium environment. Gymnasium is slow to import.
Cell = tuple[int, int]  # (row, column) of a maze


def make_simulator(task: Task, **options: Any) -> Simulator:
    """A Gymnasium environment. It needs no display and no dataset."""
    if not all(map(importlib.util.find_spec, ("ogbench", "dm_control"))):
        raise InputError(
            "OGBench is missing, since pip cannot resolve its dependencies from Python 3.13 on; "
            "add it with: pip install --no-deps 'ogbench<2' dm_control"
        )
    with warnings.catch_warnings(action="ignore"):  # They are about displays and Box precision.
        os.environ.setdefault("MUJOCO_GL", "disable")  # Nothing here renders.
        import gymnasium
        import ogbench  # noqa: F401  This registers the environments.

        env = gymnasium.make(task.env_id, disable_env_checker=True, **options)
        if not task.is_maze:
            _keep_one_action_space(env.unwrapped)
    return env


def reset(env: Simulator, seed: int, options: Json | None = None) -> tuple[np.ndarray, dict]:
    """Seeds all three of an episode's sources of chance. Call it within `private_global_random`."""
    np.random.seed(seed)
    env.unwrapped.action_space.seed(seed)
    return env.reset(seed=seed, options=options)


@contextlib.contextmanager
def private_global_random() -> Iterator[None]:
    """OGBench draws from NumPy's global generator. This puts the caller's state back."""
    state = np.random.get_state()
    try:
        yield
    finally:
        np.random.set_state(state)


def episode_seed(*parts: int) -> int:
    return int(np.random.SeedSequence(parts).generate_state(1)[0])


def free_cells(maze: Simulator) -> list[Cell]:
    return [(int(row), int(column)) for row, column in np.argwhere(maze.maze_map == 0)]


def walking_distances(maze: Simulator, cell: Cell) -> np.ndarray:
    """The length of the shortest walk from `cell` to every cell. It is -1 in walls."""
    return maze.get_oracle_subgoal(maze.ij_to_xy(cell), maze.ij_to_xy(cell))[1]


@functools.cache
def maze_walls(task: Task) -> tuple[np.ndarray, tuple[float, float, float, float]]:
    """[rows, columns] true in walls, and the maze's (left, right, bottom, top)."""
    maze = make_simulator(task).unwrapped
    rows, columns = maze.maze_map.shape
    left, bottom = maze.ij_to_xy((-0.5, -0.5))
    right, top = maze.ij_to_xy((rows - 0.5, columns - 0.5))
    return maze.maze_map == 1, (left, right, bottom, top)


def in_walls(task: Task, positions: np.ndarray) -> np.ndarray:
    """[..., 2] -> [...]. Outside the maze counts as wall."""
    walls, (left, right, bottom, top) = maze_walls(task)
    parts = (positions[..., ::-1] - (bottom, left)) / (top - bottom, right - left)
    cells = np.clip(parts * walls.shape, 0, np.subtract(walls.shape, 1)).astype(int)
    return walls[cells[..., 0], cells[..., 1]]


def _keep_one_action_space(env: Simulator) -> None:
    """The arm's `action_space` is a property that makes a new, unseeded Box on every use."""
    env.__class__ = type(type(env).__name__, (type(env),), {"action_space": env.action_space})
