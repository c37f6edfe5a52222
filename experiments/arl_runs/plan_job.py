"""A run of the `plan` agent, as the runner's job."""

import dataclasses
import functools
import typing
from collections.abc import Callable, Iterator
from pathlib import Path

import jax
import numpy as np

from arl import PlanPolicy
from arl.option_search.agent import PlanAgent, PlanState, PlanWeights
from arl.option_search.discovery import discover
from arl.option_search.replanning import Attempt, Cause, Replanner, failure_cause
from envs.ogbench.dataset import read_dataset
from envs.ogbench.evaluation import Evaluator, GoalPolicy, Rollout
from envs.ogbench.goals import TEST_GOALS
from envs.ogbench.success import reached
from envs.ogbench.users_env import UsersEnv
from envs.support.progress import note
from envs.support.validation import InputError, Json
from experiments.arl_runs.config import KIND, PlanRunConfig, stored_config
from experiments.arl_runs.job import with_progress
from experiments.runner.job import Job

CAUSES: tuple[Cause, ...] = typing.get_args(Cause)


@dataclasses.dataclass(frozen=True)
class Episode:
    rollout: Rollout
    attempts: list[Attempt]


def make_plan_job(
    config: PlanRunConfig, dataset_path: Path, users_env: UsersEnv | None = None
) -> Job:
    task = config.ogbench_task
    rule = functools.partial(reached, task.family) if task else users_env and users_env.reached
    arena = task or users_env
    if not (rule and arena):
        raise InputError(
            "the agent `plan` needs a success rule; "
            "give --env=FILE.py with a function reached(observations, goals)"
        )
    data, provenance = read_dataset(dataset_path, task)
    if users_env:
        users_env.check(provenance["observation_size"], provenance["action_size"])
    experience = discover(config, rule, data.observations, data.actions, data.terminals)
    structure = experience.repertoire
    note(
        f"The data holds {len(experience.kinds):,} options of {len(structure.kinds)} kinds, "
        f"which move {len(structure.objects)} objects."
    )
    agent = PlanAgent(config, config.train.epochs * config.train.updates)
    evaluator = Evaluator(arena, config.eval.max_steps)

    def play(weights: PlanWeights, split: Callable, episodes: int, total: int) -> list[Episode]:
        policy = PlanPolicy(config, weights, provenance["action_size"])
        return play_episodes(policy, lambda pursue: split(pursue, episodes), total)

    def validate(weights: PlanWeights) -> dict[str, float]:
        count = config.eval.validation_episodes
        return {"score": _percent(play(weights, evaluator.validation, count, count)).mean()}

    def test(weights: PlanWeights) -> Json:
        each = config.eval.episodes_per_goal
        episodes = play(weights, evaluator.test, each, TEST_GOALS * each)
        by_goal = _percent(episodes).reshape(TEST_GOALS, each).mean(axis=1)
        # A user's environment draws a new goal in every episode.
        result = {"success_by_goal": by_goal.tolist()} if task else {}
        return result | {"score": by_goal.mean()} | _diagnosis(episodes)

    def start_from(state: PlanState, read: Callable[[dict], dict]) -> PlanState:
        """The weights mean nothing under other objects, kinds and units."""
        stored = read(vars(state.weights))
        pairs = zip(*map(jax.tree.leaves, (stored["repertoire"], structure)), strict=True)
        if not all(np.allclose(np.asarray(theirs), np.asarray(ours)) for theirs, ours in pairs):
            raise InputError("--init_from needs a run on the same data, cut into the same options")
        return state.replace(weights=PlanWeights(**stored))

    return Job(
        kind=KIND,
        config=config,
        data=experience,
        init=agent.init,
        phases=[functools.partial(agent.step, updates=config.train.updates)],
        weights=lambda state: state.weights,
        epochs=config.train.epochs,
        validate_every=config.eval.every,
        validate=validate if config.eval.validation_episodes else None,
        test=test,
        keep_best=False,
        validate_untrained=False,
        provenance=provenance,
        code={"env": users_env.origin if users_env else None, "variant": None},
        start_from=start_from,
        read_config=stored_config,
    )


def play_episodes(
    policy: PlanPolicy, roll_out: Callable[[GoalPolicy], Iterator[Rollout]], count: int
) -> list[Episode]:
    """Each rollout, with the plans that were made during it."""
    replanners: list[Replanner] = []

    def pursue(goals: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
        episodes = policy.pursue(goals)
        replanners.extend(episodes.replanners)
        return episodes

    rollouts = list(with_progress(roll_out(pursue), count))
    # An episode that has ended stays in its batch, where it goes on making plans.
    return [
        Episode(rollout, replanner.attempts_before(len(rollout.observations) - 1))
        for rollout, replanner in zip(rollouts, replanners, strict=True)
    ]


def _percent(episodes: list[Episode]) -> np.ndarray:
    return np.array([100.0 * episode.rollout.success for episode in episodes])


def _diagnosis(episodes: list[Episode]) -> Json:
    """The episodes that each part is blamed for, in percent, and the CPU time of decisions."""
    causes = [None if one.rollout.success else failure_cause(one.attempts) for one in episodes]
    first = [one.attempts[0].seconds for one in episodes]
    seconds = [attempt.seconds for one in episodes for attempt in one.attempts]
    return {
        "failures": {cause: 100 * causes.count(cause) / len(causes) for cause in CAUSES},
        "decision_seconds": {
            "first": float(np.median(first)),
            "mean": float(np.mean(seconds)),
            "longest": max(seconds),
        },
    }
