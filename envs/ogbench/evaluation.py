"""Rolling a goal-conditioned policy out in the real environments, many episodes side by side."""

import dataclasses
from collections.abc import Callable, Sequence
from typing import Protocol

import numpy as np

from envs.episodes import Split
from envs.ogbench import simulator
from envs.ogbench.goals import TEST_GOALS, random_goal
from envs.ogbench.sensor import Sensor
from envs.ogbench.simulator import Simulator
from envs.ogbench.tasks import Task
from envs.support.progress import progress_bar

# Goals [B, D] -> a function, which may keep state, from observations [B, D] to actions [B, A].
GoalPolicy = Callable[[np.ndarray], Callable[[np.ndarray], np.ndarray]]

_MAZES_AT_ONCE = 20
_ARMS_AT_ONCE = 5  # Each holds its own copy of the meshes.


@dataclasses.dataclass(frozen=True)
class Rollout:
    goal_number: int  # The test's goals count from 1, and a random goal is 0.
    goal: np.ndarray  # [D]
    observations: np.ndarray  # [steps + 1, D]
    success: bool


class GoalEnv(Protocol):
    """What evaluation needs of an OGBench task, or of a user's environment."""

    copies: int  # So many episodes run side by side.

    def make(self) -> Simulator: ...

    def reset(self, env: Simulator, seed: int, goal_number: int) -> tuple[np.ndarray, np.ndarray]:
        """Returns the observation and the goal."""

    def step(self, env: Simulator, action: np.ndarray, steps: int) -> tuple[np.ndarray, bool, bool]:
        """Returns the observation, whether the episode is over, and whether it has succeeded."""


class _OgbenchEnv:
    def __init__(self, task: Task) -> None:
        self.task, self.copies = task, _MAZES_AT_ONCE if task.is_maze else _ARMS_AT_ONCE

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


class _NoisyEnv:
    """Observations and goals pass through a sensor. Success is judged on the true state."""

    def __init__(self, exact: GoalEnv, noise: np.ndarray) -> None:
        self._exact, self._noise, self.copies = exact, noise, exact.copies
        self._sensors: dict[int, Sensor] = {}  # by the identity of each copy

    def make(self) -> Simulator:
        return self._exact.make()

    def reset(self, env: Simulator, seed: int, goal_number: int) -> tuple[np.ndarray, np.ndarray]:
        sensor = self._sensors[id(env)] = Sensor.of_episode(self._noise, seed)
        observation, goal = self._exact.reset(env, seed, goal_number)
        return sensor.read(observation), sensor.read(goal)

    def step(self, env: Simulator, action: np.ndarray, steps: int) -> tuple[np.ndarray, bool, bool]:
        observation, over, success = self._exact.step(env, action, steps)
        return self._sensors[id(env)].read(observation), over, success


class Evaluator:
    """The episodes depend only on their split and number, so every policy meets the same ones."""

    def __init__(
        self, task: Task | GoalEnv, max_steps: int = 0, noise: Sequence[float] | None = None
    ) -> None:
        """`noise` is the deviation of the sensor's noise in each entry."""
        exact = _OgbenchEnv(task) if isinstance(task, Task) else task
        self._goal_env = _NoisyEnv(exact, np.array(noise, np.float32)) if noise else exact
        self._max_steps = max_steps
        self._envs: list[Simulator] = []

    def test(self, policy: GoalPolicy, episodes_per_goal: int) -> list[Rollout]:
        episodes = [(goal + 1, i) for goal in range(TEST_GOALS) for i in range(episodes_per_goal)]
        return self._roll_out(policy, Split.TEST, episodes)

    def validation(self, policy: GoalPolicy, episodes: int) -> list[Rollout]:
        return self._roll_out(policy, Split.VALIDATION, [(0, i) for i in range(episodes)])

    def _roll_out(
        self, policy: GoalPolicy, split: Split, episodes: list[tuple[int, int]]
    ) -> list[Rollout]:
        rollouts: list[Rollout] = []
        bar = progress_bar("evaluating", len(episodes), "episode", leave=False, delay=3)
        with bar, simulator.private_global_random():
            while batch := episodes[len(rollouts) :][: self._goal_env.copies]:
                rollouts += self._roll_out_batch(policy, split, batch)
                bar.update(len(batch))
        return rollouts

    def _roll_out_batch(
        self, policy: GoalPolicy, split: Split, episodes: list[tuple[int, int]]
    ) -> list[Rollout]:
        """Each episode is given as the number of its goal, and its index for that goal."""
        while len(self._envs) < len(episodes):
            self._envs.append(self._goal_env.make())
        starts = [
            self._goal_env.reset(env, simulator.episode_seed(split, goal, index), goal)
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
                    observation, over, success = self._goal_env.step(env, actions[index], len(path))
                    path.append(observation)
                    if over or 0 < self._max_steps < len(path):
                        successes[index] = success
        return [
            Rollout(number, goals[index], np.stack(paths[index]), successes[index])
            for index, (number, _) in enumerate(episodes)
        ]
