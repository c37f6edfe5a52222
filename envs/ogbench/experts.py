"""The noisy experts that play one episode of a dataset, by OGBench's recipes."""

import abc
import collections
import functools
from typing import Any

import numpy as np

from envs.ogbench import ant, simulator
from envs.ogbench.simulator import Cell
from envs.ogbench.tasks import Task

Rows = dict[str, np.ndarray]

_POINT_NOISE = 0.5
_POINT_REACH = 0.95  # The point's radius is 0.7, and it moves at most 0.2 along each axis.
_STITCH_CELLS = 4
_MOST_ARM_NOISE = np.array([0.1, 0.1, 0.1, 0.3, 1.0])  # The entries are x, y, z, yaw and grip.
_RANDOM_SHARE, _RANDOM_SHARE_IN_PUZZLES = 0.1, 0.2
_STACKING = {"double": (0.0, 0.25), "triple": (0.05, 0.35), "quadruple": (0.1, 0.5)}
_SCENE_CUBE = slice(14, 17)  # These entries of qpos are the cube's position.


def play_episode(task: Task, seed: int) -> Rows:
    """Plays an episode of `task.rows` rows, which depends on the seed alone."""
    expert = _expert(task)
    with simulator.private_global_random():
        rows = _record(expert, task, seed)
        while task.family == "scene" and _cube_is_lost(rows["qpos"][:, _SCENE_CUBE]):
            seed = simulator.episode_seed(seed)
            rows = _record(expert, task, seed)
    return rows


class ShortestPaths:
    """The way through a maze, from OGBench's oracle, which knows nothing of teleports."""

    def __init__(self, maze: simulator.Simulator) -> None:
        self._maze = maze
        self._next_centre = functools.cache(self._ask_oracle)

    def heading(self, position: np.ndarray, goal: np.ndarray) -> np.ndarray:
        """A unit vector towards the centre of the next cell, or towards a goal in this cell."""
        cell, goal_cell = self._maze.xy_to_ij(position), self._maze.xy_to_ij(goal)
        way = (goal if cell == goal_cell else self._next_centre(cell, goal_cell)) - position
        return way / (np.hypot(*way) + 1e-6)

    def _ask_oracle(self, cell: Cell, goal: Cell) -> np.ndarray:
        centre, _ = self._maze.get_oracle_subgoal(*map(self._maze.ij_to_xy, (cell, goal)))
        return centre


class _Navigator(abc.ABC):
    """Follows the maze's shortest paths to random goals."""

    def __init__(self, task: Task) -> None:
        self.env = simulator.make_simulator(
            task, terminate_at_goal=False, max_episode_steps=task.rows
        )
        self._maze, self._stitch = self.env.unwrapped, task.style == "stitch"
        self._cells = simulator.free_cells(self._maze)
        self._junctions = [cell for cell in self._cells if not self._is_corridor(cell)]
        self._paths = ShortestPaths(self._maze)

    def begin(self, seed: int) -> tuple[np.ndarray, dict]:
        self._random = np.random.default_rng(seed)
        start, goals = self._choose(self._cells), self._junctions
        if self._stitch:
            distances = simulator.walking_distances(self._maze, start)
            goals = [cell for cell in self._cells if distances[cell] == _STITCH_CELLS]
        self._goal = self._choose(goals or [start])  # One cell of the teleport maze is walled in.
        cells = {"init_ij": start, "goal_ij": self._goal}
        return simulator.reset(self.env, seed, {"task_info": cells})

    def act(self, observation: np.ndarray, info: dict) -> np.ndarray:
        if info.get("success") and not self._stitch:
            self._goal = self._choose(self._junctions)
            self._maze.set_goal(self._goal)
        return self._steer(observation)

    @abc.abstractmethod
    def _steer(self, observation: np.ndarray) -> np.ndarray: ...

    def _choose(self, cells: list[Cell]) -> Cell:
        return cells[self._random.integers(len(cells))]

    def _is_corridor(self, cell: Cell) -> bool:
        (row, column), walls = cell, self._maze.maze_map
        vertical = walls[row - 1, column] + walls[row + 1, column]
        return {vertical, walls[row, column - 1] + walls[row, column + 1]} == {0, 2}


class _PointNavigator(_Navigator):
    """Moves at unit speed, and skips the physics wherever it can do nothing.

    OGBench moves the point by hand and stops it, and MuJoCo then only pushes it out of walls.
    Skipping MuJoCo away from the walls changes no bit of the data, and halves the time.
    """

    def __init__(self, task: Task) -> None:
        super().__init__(task)
        self._substeps = self._maze.frame_skip

    def _steer(self, observation: np.ndarray) -> np.ndarray:
        self._maze.frame_skip = self._substeps if self._may_touch_wall(*observation) else 0
        heading = self._paths.heading(observation, self._maze.ij_to_xy(self._goal))
        return heading + self._random.normal(0, _POINT_NOISE, heading.shape)

    def _may_touch_wall(self, x: float, y: float) -> bool:
        bottom, left = self._maze.xy_to_ij((x - _POINT_REACH, y - _POINT_REACH))
        top, right = self._maze.xy_to_ij((x + _POINT_REACH, y + _POINT_REACH))
        return self._maze.maze_map[bottom : top + 1, left : right + 1].any()


class _AntNavigator(_Navigator):
    """Walks with our own expert, since OGBench's package has none."""

    def __init__(self, task: Task) -> None:
        super().__init__(task)
        self._weights = ant.load_weights()

    def _steer(self, observation: np.ndarray) -> np.ndarray:
        # OGBench aims at the centre of the goal's cell. The goal is up to 1.4 away from there,
        # and our ant holds its place so well that it would often never come within 0.5 of it.
        heading = self._paths.heading(observation[:2], self._maze.cur_goal_xy)
        action = ant.ant_action(self._weights, observation, heading)
        return action + self._random.normal(0, ant.ACTION_NOISE, action.shape)


class _Player:
    """Follows OGBench's plan oracles from one random target to the next, for `play` data."""

    def __init__(self, task: Task) -> None:
        self.env = simulator.make_simulator(
            task, terminate_at_goal=False, mode="data_collection", max_episode_steps=task.rows
        )
        self._is_puzzle = task.family == "puzzle"
        self._oracles = self._make_oracles()
        # The other tasks have at most one cube, and so nothing to stack.
        self._stacking_range = _STACKING.get(task.name.split("-")[1], (0.0, 0.0))

    def begin(self, seed: int) -> tuple[np.ndarray, dict]:
        self._random = np.random.default_rng(seed)
        self._stacking = self._random.uniform(*self._stacking_range)
        start = simulator.reset(self.env, seed)
        self._pursue_target(*start)
        return start

    def act(self, observation: np.ndarray, info: dict) -> np.ndarray:
        if self._oracle.done:
            self._pursue_target(*self.env.unwrapped.set_new_target(p_stack=self._stacking))
        return self._select_action(observation, info)

    def _pursue_target(self, observation: np.ndarray, info: dict) -> None:
        self._oracle = self._oracles[info["privileged/target_task"]]
        self._oracle.reset(observation, info)

    def _select_action(self, observation: np.ndarray, info: dict) -> np.ndarray:
        return self._oracle.select_action(observation, info)

    def _make_oracles(self) -> dict[str, Any]:
        from ogbench.manipspace.oracles.plan import button_plan, cube_plan, drawer_plan, window_plan

        options = {"env": self.env, "noise": 0.1, "noise_smoothing": 0.5}
        return {
            "cube": cube_plan.CubePlanOracle(**options),
            "button": button_plan.ButtonPlanOracle(
                gripper_always_closed=self._is_puzzle, **options
            ),
            "drawer": drawer_plan.DrawerPlanOracle(**options),
            "window": window_plan.WindowPlanOracle(**options),
        }


class _NoisyPlayer(_Player):
    """Follows OGBench's Markov oracles with noise and some random actions, for `noisy` data."""

    def begin(self, seed: int) -> tuple[np.ndarray, dict]:
        start = super().begin(seed)
        self._noise = self._random.uniform(0, 1) * _MOST_ARM_NOISE
        return start

    def _select_action(self, observation: np.ndarray, info: dict) -> np.ndarray:
        share = _RANDOM_SHARE_IN_PUZZLES if self._is_puzzle else _RANDOM_SHARE
        if self._random.random() < share:
            return self._random.uniform(-1, 1, self._noise.shape)
        return self._oracle.select_action(observation, info) + self._random.normal(0, self._noise)

    def _make_oracles(self) -> dict[str, Any]:
        from ogbench.manipspace.oracles.markov import (
            button_markov,
            cube_markov,
            drawer_markov,
            window_markov,
        )

        options = {"env": self.env, "min_norm": 0.4}
        return {
            "cube": cube_markov.CubeMarkovOracle(**options),
            "button": button_markov.ButtonMarkovOracle(
                gripper_always_closed=self._is_puzzle, **options
            ),
            "drawer": drawer_markov.DrawerMarkovOracle(**options),
            "window": window_markov.WindowMarkovOracle(**options),
        }


@functools.lru_cache(maxsize=1)
def _expert(task: Task) -> _Navigator | _Player:
    if task.is_maze:
        return _AntNavigator(task) if task.family == "antmaze" else _PointNavigator(task)
    return _NoisyPlayer(task) if task.style == "noisy" else _Player(task)


def _record(expert: _Navigator | _Player, task: Task, seed: int) -> Rows:
    columns: dict[str, list[Any]] = collections.defaultdict(list)
    observation, info = expert.begin(seed)
    for _ in range(task.rows):
        action = expert.act(observation, info).clip(-1, 1)
        columns["observations"].append(observation)
        columns["actions"].append(action)
        observation, _, _, _, info = expert.env.step(action)
        for name in ("qpos", "qvel", "button_states"):
            if f"prev_{name}" in info:
                columns[name].append(info[f"prev_{name}"])
    rows = {
        name: np.array(values, np.int64 if name == "button_states" else np.float32)
        for name, values in columns.items()
    }
    return rows | {"terminals": np.arange(task.rows) == task.rows - 1}


def _cube_is_lost(positions: np.ndarray) -> bool:
    """Whether the cube went out of reach: behind the window, or behind the drawer."""
    _, y, z = positions.T
    return bool(np.any((y >= 0.29) | ((y <= -0.3) & ((z < 0.06) | (z > 0.08)))))
