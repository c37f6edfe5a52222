"""The noisy scripted experts that play one episode of a dataset, by OGBench's recipes."""

import collections
import functools
from typing import Any

import numpy as np

from envs.ogbench import simulator
from envs.ogbench.simulator import Cell
from envs.ogbench.tasks import Task

Rows = dict[str, np.ndarray]

_ACTION_NOISE = 0.5
_STITCH_CELLS = 4
_PLAN_NOISE = {"noise": 0.1, "noise_smoothing": 0.5}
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


class _Navigator:
    """Heads along the maze's shortest path at unit speed."""

    def __init__(self, task: Task) -> None:
        self.env = simulator.make_simulator(
            task, terminate_at_goal=False, max_episode_steps=task.rows
        )
        self._maze, self._stitch = self.env.unwrapped, task.style == "stitch"
        self._cells = simulator.free_cells(self._maze)
        self._junctions = [cell for cell in self._cells if not self._is_corridor(cell)]
        self._next_place = functools.cache(self._ask_oracle)

    def begin(self, seed: int) -> tuple[np.ndarray, dict]:
        self._random = np.random.default_rng(seed)
        start, goals = self._choose(self._cells), self._junctions
        if self._stitch:
            distances = simulator.walking_distances(self._maze, start)
            goals = [cell for cell in self._cells if distances[cell] == _STITCH_CELLS]
        self._goal = self._choose(goals)
        cells = {"init_ij": start, "goal_ij": self._goal}
        return simulator.reset(self.env, seed, {"task_info": cells})

    def act(self, observation: np.ndarray, info: dict) -> np.ndarray:
        if info.get("success") and not self._stitch:
            self._goal = self._choose(self._junctions)
            self._maze.set_goal(self._goal)
        heading = self._next_place(self._maze.xy_to_ij(observation), self._goal) - observation
        return heading / (np.hypot(*heading) + 1e-6) + self._random.normal(0, _ACTION_NOISE, 2)

    def _ask_oracle(self, cell: Cell, goal: Cell) -> np.ndarray:
        place, _ = self._maze.get_oracle_subgoal(*map(self._maze.ij_to_xy, (cell, goal)))
        return place

    def _choose(self, cells: list[Cell]) -> Cell:
        return cells[self._random.integers(len(cells))]

    def _is_corridor(self, cell: Cell) -> bool:
        (row, column), walls = cell, self._maze.maze_map
        vertical = walls[row - 1, column] + walls[row + 1, column]
        return {vertical, walls[row, column - 1] + walls[row, column + 1]} == {0, 2}


class _Manipulator:
    """Follows OGBench's plan oracles from one random target to the next."""

    def __init__(self, task: Task) -> None:
        self.env = simulator.make_simulator(
            task, terminate_at_goal=False, mode="data_collection", max_episode_steps=task.rows
        )
        from ogbench.manipspace.oracles.plan import button_plan, cube_plan, drawer_plan, window_plan

        closed = task.family == "puzzle"
        self._oracles = {
            "cube": cube_plan.CubePlanOracle(env=self.env, **_PLAN_NOISE),
            "button": button_plan.ButtonPlanOracle(closed, env=self.env, **_PLAN_NOISE),
            "drawer": drawer_plan.DrawerPlanOracle(env=self.env, **_PLAN_NOISE),
            "window": window_plan.WindowPlanOracle(env=self.env, **_PLAN_NOISE),
        }
        self._stacking_range = _STACKING.get(task.name.split("-")[1], (0.0, 0.0))

    def begin(self, seed: int) -> tuple[np.ndarray, dict]:
        self._stacking = np.random.default_rng(seed).uniform(*self._stacking_range)
        start = simulator.reset(self.env, seed)
        self._plan(*start)
        return start

    def act(self, observation: np.ndarray, info: dict) -> np.ndarray:
        if self._oracle.done:
            self._plan(*self.env.unwrapped.set_new_target(p_stack=self._stacking))
        return self._oracle.select_action(observation, info)

    def _plan(self, observation: np.ndarray, info: dict) -> None:
        self._oracle = self._oracles[info["privileged/target_task"]]
        self._oracle.reset(observation, info)


@functools.lru_cache(maxsize=1)
def _expert(task: Task) -> _Navigator | _Manipulator:
    return _Navigator(task) if task.is_maze else _Manipulator(task)


def _record(expert: _Navigator | _Manipulator, task: Task, seed: int) -> Rows:
    columns: dict[str, list[Any]] = collections.defaultdict(list)
    observation, info = expert.begin(seed)
    for _ in range(task.rows):
        action = np.clip(expert.act(observation, info), -1, 1)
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
