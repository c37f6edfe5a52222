"""The figures of an offline run's test. Success rates are in percent."""

import typing
from collections.abc import Callable

import numpy as np

from arl import GraphSearch, PlanPolicy, Policy
from arl.option_search.replanning import Attempt, Cause, Replanner, failure_cause
from envs.ogbench.evaluation import Evaluator, Rollout
from envs.ogbench.goals import TEST_GOALS
from envs.support.validation import Json
from experiments.arl_runs.config import PlanRunConfig, RunConfig
from experiments.arl_runs.maze_diagnosis import diagnose

CAUSES: tuple[Cause, ...] = typing.get_args(Cause)
_DIAGNOSIS_EPISODES = 10


def success_rate(rollouts: list[Rollout]) -> float:
    return 100 * sum(rollout.success for rollout in rollouts) / len(rollouts)


def score_on_test(
    config: RunConfig | PlanRunConfig,
    policy: Policy | GraphSearch | PlanPolicy,
    evaluator: Evaluator,
) -> Json:
    each = config.eval.episodes_per_goal
    if isinstance(policy, PlanPolicy):
        rollouts, attempts = play_with_plans(policy, evaluator, each)
        figures = _diagnosis(rollouts, attempts)
    else:
        rollouts, figures = evaluator.test(policy.pursue, each), {}
    if isinstance(policy, GraphSearch):
        policy = typing.cast(Policy, policy.policy)
        figures["score_without_graph_search"] = success_rate(evaluator.test(policy.pursue, each))
    task = config.ogbench_task
    if task and task.is_maze and isinstance(policy, Policy):
        figures["maze"] = diagnose(policy, task, evaluator, min(each, _DIAGNOSIS_EPISODES))
    if task:  # A user's environment draws a new goal in every episode.
        by_goal = [rollouts[goal * each : (goal + 1) * each] for goal in range(TEST_GOALS)]
        figures["success_by_goal"] = [success_rate(episodes) for episodes in by_goal]
    return {"score": success_rate(rollouts)} | figures


def play_with_plans(
    policy: PlanPolicy, evaluator: Evaluator, episodes_per_goal: int
) -> tuple[list[Rollout], list[list[Attempt]]]:
    """The test's rollouts, and the options that were attempted in each."""
    replanners: list[Replanner] = []

    def pursue(goals: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
        episodes = policy.pursue(goals)
        replanners.extend(episodes.replanners)
        return episodes

    rollouts = evaluator.test(pursue, episodes_per_goal)
    # An episode that has ended stays in its batch, where it goes on making plans.
    ends = [len(rollout.observations) - 1 for rollout in rollouts]
    return rollouts, list(map(Replanner.attempts_before, replanners, ends))


def _diagnosis(rollouts: list[Rollout], attempts: list[list[Attempt]]) -> Json:
    """The percentage of episodes that failed by each cause, and the CPU time of decisions."""
    episodes = zip(rollouts, attempts, strict=True)
    causes = [failure_cause(tried) for rollout, tried in episodes if not rollout.success]
    seconds = [attempt.seconds for tried in attempts for attempt in tried]
    return {
        "failures": {cause: 100 * causes.count(cause) / len(rollouts) for cause in CAUSES},
        "decision_seconds": {
            "first": float(np.median([tried[0].seconds for tried in attempts])),
            "mean": float(np.mean(seconds)),
            "longest": max(seconds),
        },
    }
