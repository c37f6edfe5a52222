"""The OGBench tasks that we know, and the shapes of their official data."""

import dataclasses

from envs.support.validation import unknown


@dataclasses.dataclass(frozen=True)
class Task:
    name: str  # as in pointmaze-giant-navigate-v0
    observation_size: int
    action_size: int
    episodes: int  # The official dataset has so many episodes,
    rows: int  # each of so many rows.

    @property
    def family(self) -> str:
        return self.name.split("-")[0]

    @property
    def style(self) -> str:
        """How the data was gathered: navigate, stitch, play or noisy."""
        return self.name.split("-")[-2]

    @property
    def env_id(self) -> str:
        return self.name.replace(f"-{self.style}", "")

    @property
    def is_maze(self) -> bool:
        return self.family.endswith("maze")


_MAZES = (
    Task("pointmaze-medium-navigate-v0", 2, 2, 1000, 1001),
    Task("pointmaze-large-navigate-v0", 2, 2, 1000, 1001),
    Task("pointmaze-giant-navigate-v0", 2, 2, 500, 2001),
    Task("pointmaze-medium-stitch-v0", 2, 2, 5000, 201),
    Task("pointmaze-large-stitch-v0", 2, 2, 5000, 201),
    Task("pointmaze-giant-stitch-v0", 2, 2, 5000, 201),
    Task("antmaze-giant-navigate-v0", 29, 8, 500, 2001),
    Task("antmaze-giant-stitch-v0", 29, 8, 5000, 201),
    Task("antmaze-teleport-stitch-v0", 29, 8, 5000, 201),
    Task("humanoidmaze-giant-navigate-v0", 69, 21, 1000, 4001),
    Task("humanoidmaze-giant-stitch-v0", 69, 21, 10000, 401),
)
_PLAY = (
    Task("cube-single-play-v0", 28, 5, 1000, 1001),
    Task("cube-double-play-v0", 37, 5, 1000, 1001),
    Task("cube-triple-play-v0", 46, 5, 3000, 1001),
    Task("cube-quadruple-play-v0", 55, 5, 5000, 1001),
    Task("puzzle-3x3-play-v0", 55, 5, 1000, 1001),
    Task("puzzle-4x4-play-v0", 83, 5, 1000, 1001),
    Task("puzzle-4x5-play-v0", 99, 5, 3000, 1001),
    Task("puzzle-4x6-play-v0", 115, 5, 5000, 1001),
    Task("scene-play-v0", 40, 5, 1000, 1001),
)
_NOISY = [dataclasses.replace(task, name=task.name.replace("play", "noisy")) for task in _PLAY]
TASKS = {task.name: task for task in (*_MAZES, *_PLAY, *_NOISY)}


def find_task(name: str) -> Task:
    if name not in TASKS:
        raise unknown("task", name, TASKS)
    return TASKS[name]
