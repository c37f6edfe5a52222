"""An offline run, as the runner's job."""

import dataclasses
import functools
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import numpy as np

from arl import Dataset, Model, OfflineAgent, Policy, Weights
from arl.agent import TrainState, model_class
from envs.ogbench.dataset import read_dataset
from envs.ogbench.evaluation import Evaluator, Rollout
from envs.ogbench.goals import TEST_GOALS
from envs.ogbench.success import reached
from envs.ogbench.tasks import Task
from envs.ogbench.users_env import UsersEnv
from envs.support.progress import progress_bar
from envs.support.user_code import origin_of
from envs.support.validation import Json
from experiments.arl_runs.config import KIND, RunConfig, stored_config
from experiments.runner.job import Job


def make_job(
    config: RunConfig,
    dataset_path: Path,
    users_env: UsersEnv | None = None,
    variant: type[Model] | None = None,
) -> Job:
    task, rule = config.ogbench_task, users_env.reached if users_env else None
    data, provenance = read_dataset(dataset_path, task)
    if task:
        rule = functools.partial(reached, task.family, maze_radius=config.reward.maze_radius)
    if users_env:
        users_env.check(provenance["observation_size"], provenance["action_size"])
    model_class(config, variant)  # refuses a variant of the other kind of agent
    agent = OfflineAgent(config, rule, config.train.epochs * config.train.updates, variant)
    arena = task or users_env
    scores = _Scores(config, arena, provenance["action_size"]) if arena else None

    def start_from(state: TrainState, read: Callable[[dict], dict]) -> TrainState:
        like = {"params": state.weights.params, "scaler": state.weights.scaler}
        return agent.starting_from(state, **read(like))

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
        code={"env": users_env.origin if users_env else None, "variant": origin_of(variant)},
        start_from=start_from,
        read_config=stored_config,
    )


class _Scores:
    """Success rates, in percent."""

    def __init__(self, config: RunConfig, arena: Task | UsersEnv, action_size: int) -> None:
        self._config, self._action_size = config, action_size
        self._evaluator = Evaluator(arena, config.eval.max_steps)

    def validate(self, weights: Weights) -> dict[str, float]:
        episodes = self._config.eval.validation_episodes
        policy = Policy(self._config, weights, self._action_size)
        return {
            "score": _percent(self._evaluator.validation(policy.pursue, episodes), episodes).mean()
        }

    def test(self, weights: Weights) -> Json:
        config = self._config
        by_goal = self._success_by_goal(config, weights)
        result = {"score": by_goal.mean()}
        if config.ogbench_task:  # a user's environment draws a new goal in every episode
            result["success_by_goal"] = by_goal.tolist()
        if config.graph_search.enabled:
            off = dataclasses.replace(config.graph_search, enabled=False)
            plain = self._success_by_goal(dataclasses.replace(config, graph_search=off), weights)
            result["score_without_graph_search"] = plain.mean()
        return result

    def _success_by_goal(self, config: RunConfig, weights: Weights) -> np.ndarray:
        each = config.eval.episodes_per_goal
        rollouts = self._evaluator.test(Policy(config, weights, self._action_size).pursue, each)
        return _percent(rollouts, TEST_GOALS * each).reshape(TEST_GOALS, each).mean(axis=1)


def with_progress(rollouts: Iterator[Rollout], count: int) -> Iterable[Rollout]:
    return progress_bar("evaluating", count, "episode", iterable=rollouts, leave=False, delay=3)


def _percent(rollouts: Iterator[Rollout], count: int) -> np.ndarray:
    return np.array([100.0 * rollout.success for rollout in with_progress(rollouts, count)])
