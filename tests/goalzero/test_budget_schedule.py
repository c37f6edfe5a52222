"""The agent `budget-schedule`: its budgets, the strategy that learns them, and its search."""

import jax
import jax.numpy as jnp
import numpy as np
import optax
import pytest

from envs import SopConfig
from envs.market import Market
from envs.support.compiling import quick_jit
from goalzero import explain_decision, make_agent
from goalzero.core.learner import Learner
from goalzero.rollout.schedule import AntitheticES, scheduled_budget
from tests.goalzero.training import configure, noisy_weights

KEY = jax.random.key(0)


@pytest.mark.parametrize(
    ("budget", "schedule", "expected"),
    [
        (12, (0, 0, 0), [3, 3, 3, 3]),
        (12, (0, 0.5, 0), [0, 0, 6, 6]),
        (12, (0, -0.25, 0), [4, 4, 4, 0]),
        (12, (0, -9, 0), [12, 0, 0, 0]),
        (12, (0, 9, 0), [0, 0, 0, 12]),
        (15, (0, 0, np.log(2)), [1, 2, 4, 8]),
        (12, (0.3, 0, 0), [3, 3, 3, 3]),  # 2.1 is rounded up
        (12, (0.4, 0, 0), [2, 2, 2, 2]),
        (12, (2, 0, 0), [0, 0, 0, 0]),
    ],
)
def test_a_schedule_gives_the_budgets_worked_out_by_hand(budget, schedule, expected):
    env, budgets = Market(horizon=4, budget=budget), []
    start = env.reset(jnp.ones(10))
    for day in range(4):
        state = start.replace(day=jnp.int32(day), budget_left=jnp.int32(budget - sum(budgets)))
        budgets.append(int(scheduled_budget(env, jnp.float32(schedule), state)))
    assert budgets == expected


def strategy(epoch=20, games=2):
    return AntitheticES(
        configure("tuned", {"train.games": games}), jnp.ones(3), jnp.int32(epoch), KEY
    )


def test_a_pair_shares_a_world_and_departs_from_the_schedule_in_opposite_ways():
    env = Market()
    agent = make_agent(env, configure("tuned", {"train.games": 4}))
    (_, items, chances), _ = agent.training_worlds(env.instances(), KEY)
    for each in (items, chances):
        np.testing.assert_array_equal(each[::2], each[1::2])
        assert (each[0] != each[2]).any()
    departures = strategy(games=4).perturbed() - 1
    np.testing.assert_allclose(departures[::2], -departures[1::2], atol=1e-6)
    assert (departures[0] != departures[2]).all()


@pytest.mark.parametrize("returns", [[7, 5], [0.003, 0.001], [7, 5, 99]])
def test_the_schedule_steps_towards_the_winner_whatever_the_units_or_a_game_without_a_pair(returns):
    these = strategy(games=len(returns))
    rate = 0.5 * (1 - 0.9 * 20 / 160)
    step = these.improved(jnp.float32(returns)) - 1
    np.testing.assert_allclose(step, rate * (these.perturbed()[0] - 1), rtol=1e-3)


@pytest.mark.parametrize(("epoch", "returns"), [(20, [5, 5]), (15, [7, 5])])
def test_the_schedule_stays_after_a_tie_and_during_the_warm_up(epoch, returns):
    assert strategy(epoch).improved(jnp.float32(returns)).tolist() == [1, 1, 1]


def test_weight_decay_leaves_the_inputs_scales_alone():
    weights, optimiser = (
        {"observation_scales": jnp.ones(3), "kernel": jnp.ones(3)},
        optax.adamw(0.5, weight_decay=1),
    )
    learner, *_ = Learner.start(weights, optimiser).minimise(
        lambda *_: (jnp.float32(0), {}), optimiser, jnp.ones(1), KEY[None]
    )
    assert jax.tree.map(lambda leaf: leaf[0], learner.weights) == {
        "observation_scales": 1,
        "kernel": 0.5,
    }


def last_day(env, changes):
    """The search under an even schedule. On a last day, its values are the true rewards."""
    small = {"high.encoder.reach_hops": 0, "low.torso.layers": 0, "search.considered": 3}
    config = configure("tuned", small | changes)
    weights = noisy_weights(env, config).replace(schedule=jnp.zeros(3))
    return quick_jit(
        lambda instance: explain_decision(env, config, weights, KEY, instance, env.reset(instance))
    )


def test_search_leaves_the_schedule_for_a_large_gain_but_not_for_a_small_one():
    env = Market(num_nodes=4, budget=4, horizon=1, prices=(1.0,), odds=(1.0,), crowding=0.2)
    search = last_day(env, {})
    # The fourth sale costs 0.2 (9 - 4) = 1 in crowding.
    for worth, budget in ((0.99, 4), (0.7, 3)):
        found = search(jnp.full(4, worth))
        assert found.budgets[found.chosen] == budget


def test_search_plays_the_best_of_its_openings():
    env = SopConfig(num_nodes=20, horizon=1, budget=3, limit=5.0)
    openings = {"high.differ_in": "opening", "high.subgoals": 8}
    changes = openings | {"search.considered": 8, "search.simulations": 8}
    found = last_day(env, changes)(env.instances().draw(KEY))
    assert found.subgoals.tolist() == list(range(8))
    assert found.budgets.tolist() == [3] * 8
    assert found.values[found.chosen] == found.values.max() > found.values[0]
