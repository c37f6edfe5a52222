import numpy as np
import pytest

from envs.ogbench import simulator
from envs.ogbench.evaluation import Evaluator
from envs.ogbench.goals import random_goal
from envs.ogbench.tasks import TASKS

MAZE = TASKS["pointmaze-medium-navigate-v0"]


def test_a_policy_with_the_map_reaches_every_goal_in_batched_calls_and_an_idle_one_none():
    maze, batches = simulator.make_simulator(MAZE).unwrapped, set()

    def heading(state, goal):
        arrived = maze.xy_to_ij(state) == maze.xy_to_ij(goal)
        way = (goal if arrived else maze.get_oracle_subgoal(state, goal)[0]) - state
        return way / np.abs(way).max()

    def with_the_map(goals):
        batches.add(len(goals))
        return lambda states: np.stack(list(map(heading, states, goals)))

    rollouts = list(Evaluator(MAZE).test(with_the_map, 2))
    assert [rollout.goal_number for rollout in rollouts] == [1, 1, 2, 2, 3, 3, 4, 4, 5, 5]
    assert all(rollout.success for rollout in rollouts)
    assert batches == {10}
    assert not any(r.success for r in Evaluator(MAZE).validation(lambda _: np.zeros_like, 2))


@pytest.mark.parametrize("name", [MAZE.name, "antmaze-teleport-stitch-v0", "cube-single-play-v0"])
def test_the_same_policy_meets_the_same_episodes(name):
    task = TASKS[name]

    def policy(goals):
        return lambda states: np.sin(goals - states)[:, : task.action_size]

    evaluator = Evaluator(task)
    first = list(evaluator.validation(policy, 2))
    np.random.seed(123)
    second = list(evaluator.validation(policy, 2))
    assert np.random.random() == np.random.RandomState(123).random()
    for one, other in zip(first, second, strict=True):
        np.testing.assert_array_equal(one.goal, other.goal)
        np.testing.assert_array_equal(one.observations, other.observations)
    assert not np.array_equal(first[0].goal, first[1].goal)


def test_validation_never_asks_for_a_test_goal():
    env, random = simulator.make_simulator(MAZE), np.random.default_rng(0)
    goals = [random_goal(MAZE, env, random) for _ in range(1000)]
    asked, tested = (
        {(g["init_ij"], g["goal_ij"]) for g in gs} for gs in (goals, env.unwrapped.task_infos)
    )
    assert len(asked) > 100
    assert not asked & tested
