"""The reference values come from an independent NumPy implementation of the same rules."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from envs import Aim, AimConfig, Graph, Pool, SopConfig, Split, play_world, schedules, world_key
from envs.aim.seeding import mean_field_gains
from goalzero import make_planners

AIM_SETTINGS = [(10, 50), (10, 60), (10, 70), (20, 10)]
AIM_REFERENCE = {
    "average-degree": [269.4, 293.7, 313.6, 138.1],
    "average-score": [282.9, 305.7, 325.7, 148.8],
    "static-degree": [267.6, 287.2, 304.5, 123.3],
    "static-score": [279.3, 298.2, 314.6, 136.4],
    "normal-degree": [247.6, 263.6, 277.5, 132.9],
    "normal-score": [257.8, 273.0, 285.9, 143.8],
}
AFTER_ONE_DAY = {
    "normal-degree": [126.9, 147.3, 166.1, 31.3],
    "normal-score": [134.9, 155.4, 174.5, 34.3],
}


def rewards_of(env, name, worlds, instances=None):
    def play(instances, world):
        key = world_key(Split.VALIDATION, world)
        return play_world(env, make_planners(env)[name], instances, key).rewards

    run = jax.jit(lambda source: jax.lax.map(lambda w: play(source, w), jnp.arange(worlds)))
    return np.asarray(run(instances or env.instances()), float)


def assert_within_sampling_error(samples, reference, reference_error):
    error = np.hypot(samples.std(ddof=1) / len(samples) ** 0.5, reference_error)
    assert samples.mean() == pytest.approx(reference, abs=3 * error)


@pytest.fixture(scope="module")
def graphs():
    return Pool.generate(jax.random.key(0), AimConfig().instances(), 2000)


@pytest.mark.slow
@pytest.mark.parametrize("column", range(4), ids=map(str, AIM_SETTINGS))
@pytest.mark.parametrize("name", AIM_REFERENCE)
def test_aim_heuristics_reproduce_the_reference(graphs, name, column):
    horizon, budget = AIM_SETTINGS[column]
    rewards = rewards_of(AimConfig(horizon=horizon, budget=budget), name, 400, graphs)
    assert_within_sampling_error(rewards.sum(axis=1), AIM_REFERENCE[name][column], 0.6)
    if name in AFTER_ONE_DAY:
        assert_within_sampling_error(rewards[:, 0], AFTER_ONE_DAY[name][column], 0.2)


@pytest.mark.slow
def test_mean_field_reproduces_the_reference(graphs):
    assert_within_sampling_error(rewards_of(AimConfig(), "mean-field", 100, graphs).sum(1), 341, 1)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("fields", "name", "worlds", "reference", "error"),
    [
        ({"budget": 50}, "greedy", 200, 27.9, 0.1),
        ({"budget": 60}, "greedy", 200, 30.3, 0.1),
        ({"budget": 70}, "greedy", 200, 30.2, 0.1),
        ({"horizon": 20, "budget": 10}, "greedy", 200, 6.3, 0.1),
        ({"limit": 0.3}, "greedy", 200, 20.3, 0.1),
        ({}, "beam", 16, 35.7, 0.1),
        ({"limit": 0.3}, "beam", 16, 31.8, 0.2),
    ],
)
def test_sop_planners_reproduce_the_reference(fields, name, worlds, reference, error):
    returns = rewards_of(SopConfig(**fields), name, worlds).sum(axis=1)
    assert_within_sampling_error(returns, reference, error)


def test_mean_field_is_exact_on_a_chain_and_heeds_the_deadline():
    env, chain = Aim(horizon=2, budget=1), Graph.from_arcs(4, [0, 1, 2], [1, 2, 3], [0.5] * 3)
    gains = mean_field_gains(env, chain, env.reset(chain))
    np.testing.assert_allclose(gains, [1.75, 1.75, 1.5, 1], atol=1e-3)


@pytest.mark.parametrize(
    ("schedule", "horizon", "budget", "expected"),
    [
        (schedules.average, 3, 8, [2, 2, 4]),
        (schedules.average, 4, 2, [1, 1, 0, 0]),
        (schedules.static, 10, 7, [3, 0, 0, 0, 0, 3, 0, 0, 0, 1]),
        (schedules.static, 3, 7, [7, 0, 0]),
        (schedules.normal, 3, 5, [5, 0, 0]),
    ],
)
def test_schedules(schedule, horizon, budget, expected):
    env = Aim(horizon=horizon, budget=budget)
    state, spent = env.reset(Graph.from_arcs(2, [0], [1])), []
    for _ in range(horizon):
        spent.append(int(schedule(env, state)))
        state = state.replace(day=state.day + 1, budget_left=state.budget_left - spent[-1])
    assert spent == expected
