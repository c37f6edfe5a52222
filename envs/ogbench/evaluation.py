"""Rolling a goal-conditioned policy out in the real environments, many episodes in step."""

import dataclasses
from collections.abc import Callable, Iterator
from typing import Protocol

import numpy as np

from envs.episodes import Split
from envs.ogbench import simulator
from envs.ogbench.goals import TEST_GOALS, random_goal
from envs.ogbench.simulator import Simulator
from envs.ogbench.tasks import Task

# Goals [B, D] -> a function, which may keep state, from observations [B, D] to actions [B, A].
GoalPolicy = Callable[[np.ndarray], Callable[[np.ndarray], np.ndarray]]

_MAZES_IN_STEP = 20
_ARMS_IN_STEP = 5  # each holds its own copy of the meshes


@dataclasses.dataclass(frozen=True)
class Rollout:
    goal_number: int  # from 1 in the test; 0 for a random goal
    goal: np.ndarray  # [D]
    observations: np.ndarray  # [steps + 1, D]
    success: bool


class Arena(Protocol):
    """An environment as evaluation needs it."""

    @property
    def width(self) -> int:
        """How many copies to run in step."""

    def make(self) -> Simulator: ...

    def reset(self, env: Simulator, seed: int, goal_number: int) -> tuple[np.ndarray, np.ndarray]:
        """The observation and the goal."""

    def step(self, env: Simulator, action: np.ndarray, steps: int) -> tuple[np.ndarray, bool, bool]:
        """The observation, whether the episode is over, and whether it has succeeded."""


@dataclasses.dataclass(frozen=True)
class _Benchmark:
    task: Task

    @property
    def width(self) -> int:
        return _MAZES_IN_STEP if self.task.is_maze else _ARMS_IN_STEP

    def make(self) -> Simulator:
        return simulator.make_simulator(self.task)

    def reset(self, env: Simulator, seed: int, goal_number: int) -> tuple[np.ndarray, np.ndarray]:
        options: dict[str, object] = {"task_id": goal_number}
        if not goal_number:
            options = {"task_info": random_goal(self.task, env, np.random.default_rng(seed))}
        observation, info = simulator.reset(env, seed, options)
        return observation, info["goal"]

    def step(self, env: Simulator, action: np.ndarray, steps: int) -> tuple[np.ndarray, bool, bool]:
        observation, _, ended, timed_out, info = env.step(action)
        return observation, ended or timed_out, bool(info["success"])


class Evaluator:
    """The episodes depend only on their split and number, so every policy meets the same ones."""

    def __init__(self, task: Task | Arena, max_steps: int = 0) -> None:
        self._arena = _Benchmark(task) if isinstance(task, Task) else task
        self._max_steps = max_steps
        self._envs: list[Simulator] = []

    def test(self, policy: GoalPolicy, episodes_per_goal: int) -> Iterator[Rollout]:
        episodes = [(goal + 1, i) for goal in range(TEST_GOALS) for i in range(episodes_per_goal)]
        return self._roll_out(policy, Split.TEST, episodes)

    def validation(self, policy: GoalPolicy, episodes: int) -> Iterator[Rollout]:
        return self._roll_out(policy, Split.VALIDATION, [(0, i) for i in range(episodes)])

    def _roll_out(
        self, policy: GoalPolicy, split: Split, episodes: list[tuple[int, int]]
    ) -> Iterator[Rollout]:
        width = self._arena.width
        for first in range(0, len(episodes), width):
            with simulator.private_global_random():
                rollouts = self._in_step(policy, split, episodes[first : first + width])
            yield from rollouts

    def _in_step(
        self, policy: GoalPolicy, split: Split, episodes: list[tuple[int, int]]
    ) -> list[Rollout]:
        while len(self._envs) < len(episodes):
            self._envs.append(self._arena.make())
        starts = [
            self._arena.reset(env, simulator.episode_seed(split, goal, index), goal)
            for env, (goal, index) in zip(self._envs, episodes, strict=False)
        ]
        goals = np.stack([goal for _, goal in starts]).astype(np.float32)
        paths = [[observation] for observation, _ in starts]
        successes: dict[int, bool] = {}
        act = policy(goals)
        while len(successes) < len(episodes):
            # Ended episodes stay in the batch, so that its shape never changes.
            actions = np.asarray(act(np.array([path[-1] for path in paths], np.float32)))
            for index, path in enumerate(paths):
                if index not in successes:
                    env = self._envs[index]
                    observation, over, success = self._arena.step(env, actions[index], len(path))
                    path.append(observation)
                    if over or 0 < self._max_steps < len(path):
                        successes[index] = success
        return [
            Rollout(number, goals[index], np.stack(paths[index]), successes[index])
            for index, (number, _) in enumerate(episodes)
        ]
