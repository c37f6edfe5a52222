"""An offline agent's values and rollouts, drawn on its maze (the ARL paper's Figures 3 to 5)."""

from collections.abc import Callable
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure

from arl import GraphSearch, Policy
from envs.ogbench.evaluation import Rollout
from envs.ogbench.simulator import in_walls, maze_walls
from envs.ogbench.tasks import Task

_POINTS_PER_CELL = 8
_POINTS_PER_ARROW = 3
_WALLS = ListedColormap(["none", "0.85"])
_GOAL: dict[str, Any] = {"marker": "*", "markersize": 15, "markeredgecolor": "black"}


def draw_values(
    figure: Figure, task: Task, policy: Policy | GraphSearch, goal: np.ndarray, title: str
) -> None:
    """Draws both levels' values of reaching `goal`, and their gradients."""
    figure.suptitle(title, parse_math=False)
    levels = {"high-level": policy.high_value, "low-level": policy.low_value}
    for (above, below), (level, value) in zip(figure.subplots(2, 2).T, levels.items(), strict=True):
        x, y, values = _value_map(task, value, goal)
        slope_y, slope_x = np.gradient(values, y[:, 0], x[0])
        walls = in_walls(task, np.stack([x, y], axis=-1))
        steepness = np.ma.array(np.hypot(slope_x, slope_y), mask=walls)
        figure.colorbar(above.pcolormesh(x, y, np.ma.array(values, mask=walls)), shrink=0.7)
        figure.colorbar(below.pcolormesh(x, y, steepness, cmap="YlOrBr"), shrink=0.7)
        sparse = np.s_[1::_POINTS_PER_ARROW, 1::_POINTS_PER_ARROW]
        arrows = [(slope / (steepness + 1e-9))[sparse] for slope in (slope_x, slope_y)]
        below.quiver(x[sparse], y[sparse], *arrows, pivot="middle", scale=1.4 * arrows[0].shape[1])
        for axes, name in ((above, "value"), (below, "gradient: size and direction")):
            _draw_walls(axes, task)
            axes.plot(*goal[:2], color="red", **_GOAL)
            axes.set_title(f"{level} {name}")


def draw_rollouts(figure: Figure, task: Task, rollouts: list[Rollout], title: str) -> None:
    """Draws each rollout as a line from its start, a dot, towards its goal, a star."""
    axes = figure.subplots()
    _draw_walls(axes, task)
    for index, rollout in enumerate(rollouts):
        route, colour = rollout.observations[:, :2], f"C{index}"
        outcome = f"reached in {len(route) - 1} steps" if rollout.success else "not reached"
        axes.plot(*route.T, color=colour, alpha=0.8, label=f"goal {rollout.goal_number}: {outcome}")
        axes.plot(*route[0], "o", color=colour, markeredgecolor="black")
        axes.plot(*rollout.goal[:2], color=colour, **_GOAL)
    axes.set_title(title, parse_math=False)
    axes.legend(loc="upper left", bbox_to_anchor=(1, 1))


def _value_map(
    task: Task, value: Callable[[np.ndarray, np.ndarray], np.ndarray], goal: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Returns x, y and the value on a grid. An ant or a humanoid keeps the pose of the goal."""
    walls, (left, right, bottom, top) = maze_walls(task)
    rows, columns = ((np.arange(n) + 0.5) / n for n in np.multiply(walls.shape, _POINTS_PER_CELL))
    x, y = np.meshgrid(left + columns * (right - left), bottom + rows * (top - bottom))
    states = np.tile(goal, (*x.shape, 1))
    states[..., 0], states[..., 1] = x, y
    return x, y, np.stack([value(row, goal) for row in states])


def _draw_walls(axes: Axes, task: Task) -> None:
    walls, extent = maze_walls(task)
    axes.imshow(walls, cmap=_WALLS, extent=extent, origin="lower", interpolation="nearest")
    axes.set(xticks=[], yticks=[])
