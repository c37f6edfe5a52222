"""What an evaluation episode is asked to do: one of the five test goals, or a random one."""

import numpy as np

from envs.ogbench.simulator import Simulator, free_cells, walking_distances
from envs.ogbench.success import ARM_SIZE, CUBE_SIZE
from envs.ogbench.tasks import Task
from envs.support.validation import Json

TEST_GOALS = 5

_TABLE = ((0.3, -0.25), (0.55, 0.25))  # where cubes may lie
_SCENE_TABLE = ((0.3, -0.05), (0.45, 0.15))  # clear of the drawer and the window
_CUBE_HEIGHT = 0.02
_CUBE_SPACING = 0.07
_IN_SHUT_DRAWER = (0.33, -0.356, 0.066)
_HARD_SHARE = 0.3  # Each difficulty (an exchange, a stack, the shut drawer) has this probability.
_MAX_PRESSES = 5


def random_goal(task: Task, env: Simulator, random: np.random.Generator) -> Json:
    """Draws a start and a goal for validation, as OGBench's `task_info`."""
    if task.is_maze:
        return _maze_goal(env.unwrapped, random)
    if task.family == "cube":
        return _cube_goal((task.observation_size - ARM_SIZE) // CUBE_SIZE, random)
    if task.family == "puzzle":
        return _puzzle_goal(task, random)
    states = [
        {
            "block_xyzs": place[None],
            "button_states": random.integers(2, size=2),
            "drawer_pos": random.choice([-0.16, 0.0]),
            "window_pos": random.choice([0.0, 0.2]),
        }
        for place in _places(random, 2, _SCENE_TABLE)
    ]
    if random.random() < _HARD_SHARE:
        states[1] |= {"block_xyzs": np.array([_IN_SHUT_DRAWER]), "drawer_pos": 0.0}
    return {"init": states[0], "goal": states[1]}


def _cube_goal(cubes: int, random: np.random.Generator) -> Json:
    """Some goals need a detour: places are taken by other cubes, or the order matters."""
    start, goal = np.split(_places(random, 2 * cubes, _TABLE), 2)
    if cubes > 1 and random.random() < _HARD_SHARE:
        goal = np.roll(start, random.integers(1, cubes), axis=0)
    for places in (start, goal):
        if random.random() < _HARD_SHARE:
            stack = random.permutation(cubes)[: random.integers(min(cubes, 2), cubes + 1)]
            places[stack] = places[stack[0]]
            places[stack, 2] += 2 * _CUBE_HEIGHT * np.arange(len(stack))
    return {"init_xyzs": start, "goal_xyzs": goal}


def _maze_goal(maze: Simulator, random: np.random.Generator) -> Json:
    """The goal is in the farthest quarter of the maze, as the test's goals mostly are."""
    cells = free_cells(maze)
    tested = {(info["init_ij"], info["goal_ij"]) for info in maze.task_infos}
    start = cells[random.integers(len(cells))]
    distances = walking_distances(maze, start)
    others = sorted((c for c in cells if (start, c) not in tested), key=lambda c: -distances[c])
    return {"init_ij": start, "goal_ij": others[random.integers(len(others) // 4)]}


def _puzzle_goal(task: Task, random: np.random.Generator) -> Json:
    """The goal is a few presses away from the start, so that it can be reached."""
    shape = tuple(map(int, task.name.split("-")[1].split("x")))
    start = random.integers(2, size=shape)
    goal, (rows, columns) = start, np.indices(shape)
    while np.array_equal(goal, start):
        presses = random.integers(1, _MAX_PRESSES + 1)
        for button in random.choice(start.size, presses, replace=False):
            row, column = divmod(button, shape[1])
            goal = goal ^ (abs(rows - row) + abs(columns - column) <= 1)
    return {"init_button_states": start.ravel(), "goal_button_states": goal.ravel()}


def _places(random: np.random.Generator, count: int, bounds: tuple) -> np.ndarray:
    """[count, 3] Places on the table, far enough apart for a cube at each."""
    places: list[np.ndarray] = []
    while len(places) < count:
        place = np.append(random.uniform(*bounds), _CUBE_HEIGHT)
        if all(np.linalg.norm(place - other) > _CUBE_SPACING for other in places):
            places.append(place)
    return np.stack(places)
