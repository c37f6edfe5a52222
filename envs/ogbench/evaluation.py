"""Rolling a goal-conditioned policy out in the real environments, many episodes in step."""

import dataclasses
from collections.abc import Callable, Iterator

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


class Evaluator:
    """The episodes depend only on their split and number, so every policy meets the same ones."""

    def __init__(self, task: Task, max_steps: int = 0) -> None:
        self._task, self._max_steps = task, max_steps
        self._envs: list[Simulator] = []

    def test(self, policy: GoalPolicy, episodes_per_goal: int) -> Iterator[Rollout]:
        episodes = [(goal + 1, i) for goal in range(TEST_GOALS) for i in range(episodes_per_goal)]
        return self._roll_out(policy, Split.TEST, episodes)

    def validation(self, policy: GoalPolicy, episodes: int) -> Iterator[Rollout]:
        return self._roll_out(policy, Split.VALIDATION, [(0, i) for i in range(episodes)])

    def _roll_out(
        self, policy: GoalPolicy, split: Split, episodes: list[tuple[int, int]]
    ) -> Iterator[Rollout]:
        width = _MAZES_IN_STEP if self._task.is_maze else _ARMS_IN_STEP
        for first in range(0, len(episodes), width):
            with simulator.private_global_random():
                rollouts = self._in_step(policy, split, episodes[first : first + width])
            yield from rollouts

    def _in_step(
        self, policy: GoalPolicy, split: Split, episodes: list[tuple[int, int]]
    ) -> list[Rollout]:
        while len(self._envs) < len(episodes):
            self._envs.append(simulator.make_simulator(self._task))
        starts = [self._reset(self._envs[i], split, *episode) for i, episode in enumerate(episodes)]
        goals = np.stack([info["goal"] for _, info in starts]).astype(np.float32)
        paths = [[observation] for observation, _ in starts]
        successes: dict[int, bool] = {}
        act = policy(goals)
        while len(successes) < len(episodes):
            # Ended episodes stay in the batch, so that its shape never changes.
            actions = np.asarray(act(np.array([path[-1] for path in paths], np.float32)))
            for index, path in enumerate(paths):
                if index not in successes:
                    observation, _, ended, timed_out, info = self._envs[index].step(actions[index])
                    path.append(observation)
                    if ended or timed_out or 0 < self._max_steps < len(path):
                        successes[index] = bool(info["success"])
        return [
            Rollout(number, goals[index], np.stack(paths[index]), successes[index])
            for index, (number, _) in enumerate(episodes)
        ]

    def _reset(
        self, env: Simulator, split: Split, goal_number: int, index: int
    ) -> tuple[np.ndarray, dict]:
        seed = simulator.episode_seed(split, goal_number, index)
        if goal_number:
            return simulator.reset(env, seed, {"task_id": goal_number})
        goal = random_goal(self._task, env, np.random.default_rng(seed))
        return simulator.reset(env, seed, {"task_info": goal})
