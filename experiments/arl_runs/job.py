"""An offline run, as the runner's job."""

import dataclasses
import functools
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from arl import Dataset, OfflineAgent, Policy, Weights
from envs.ogbench.dataset import read_dataset
from envs.ogbench.evaluation import Evaluator, Rollout
from envs.ogbench.goals import TEST_GOALS
from envs.ogbench.success import reached
from envs.ogbench.tasks import Task
from envs.support.progress import progress_bar
from experiments.arl_runs.config import KIND, RunConfig
from experiments.runner.job import Job


def make_job(config: RunConfig, dataset_path: Path) -> Job:
    task = config.ogbench_task
    data, provenance = read_dataset(dataset_path, task)
    radius = config.reward.maze_radius
    rule = functools.partial(reached, task.family, maze_radius=radius) if task else None
    agent = OfflineAgent(config, rule, total_updates=config.train.epochs * config.train.updates)
    scores = _Scores(config, task) if task else None
    return Job(
        kind=KIND,
        config=config,
        data=Dataset.on_device(data.observations, data.actions, data.terminals),
        init=agent.init,
        phases=[functools.partial(agent.step, updates=config.train.updates)],
        weights=lambda state: state.weights,
        epochs=config.train.epochs,
        validate_every=config.eval.every,
        validate=scores.validate if scores and config.eval.validation_episodes else None,
        test=scores.test if scores else None,
        keep_best=False,
        provenance=provenance,
    )


class _Scores:
    """Success rates, in percent."""

    def __init__(self, config: RunConfig, task: Task) -> None:
        self._config, self._task = config, task
        self._evaluator = Evaluator(task, config.eval.max_steps)

    def validate(self, weights: Weights) -> dict[str, float]:
        episodes = self._config.eval.validation_episodes
        policy = Policy(self._config, weights, self._task.action_size)
        return {
            "score": _percent(self._evaluator.validation(policy.pursue, episodes), episodes).mean()
        }

    def test(self, weights: Weights) -> dict[str, Any]:
        config = self._config
        by_goal = self._success_by_goal(config, weights)
        result = {"score": by_goal.mean(), "success_by_goal": by_goal.tolist()}
        if config.graph_search.enabled:
            off = dataclasses.replace(config.graph_search, enabled=False)
            plain = self._success_by_goal(dataclasses.replace(config, graph_search=off), weights)
            result["score_without_graph_search"] = plain.mean()
        return result

    def _success_by_goal(self, config: RunConfig, weights: Weights) -> np.ndarray:
        each = config.eval.episodes_per_goal
        rollouts = self._evaluator.test(
            Policy(config, weights, self._task.action_size).pursue, each
        )
        return _percent(rollouts, TEST_GOALS * each).reshape(TEST_GOALS, each).mean(axis=1)


def _percent(rollouts: Iterator[Rollout], count: int) -> np.ndarray:
    bar = progress_bar("evaluating", count, "episode", iterable=rollouts, leave=False, delay=3)
    return np.array([100.0 * rollout.success for rollout in bar])
