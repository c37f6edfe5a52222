"""On numbers worked out by hand."""

import math

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from pytest import approx  # noqa: PT013

from goalzero.core import losses, two_hot
from goalzero.paper import budget as budgets
from goalzero.paper.config import BudgetConfig

pytestmark = pytest.mark.usefixtures("crude_compiling")

EAST, NORTH = np.eye(2, dtype=np.float32)


def test_pull_charges_only_the_distance_beyond_the_cap():
    assert losses.pull_loss(EAST, NORTH, 0.1) == approx((2**0.5 - 0.1) ** 2)
    assert losses.pull_loss(EAST, NORTH, 1.5) == 0
    assert not jax.grad(losses.pull_loss)(EAST, EAST, 0.1).any()


def test_push_charges_what_is_missing_from_the_margin():
    assert losses.push_loss(0.25, 1.0) == 0.75
    assert losses.push_loss(1.25, 1.0) == 0


@pytest.mark.parametrize(
    ("scores", "durations", "expected"),
    [
        ([0.5, 0.25], [4, 1], 0.75),
        ([0.5, 0.25], [1, 4], 1.25),
        ([2, 0], [4, 1], 0),
        ([0, 2], [3, 3], 0),
    ],
)
def test_order_is_a_hinge_that_drops_ties(scores, durations, expected):
    assert losses.order_loss(jnp.array(scores), jnp.array(durations)) == expected


def test_policy_loss_is_the_cross_entropy():
    loss = losses.policy_loss(jnp.log(jnp.array([0.25, 0.75])), jnp.array([0.5, 0.5]))
    assert loss == approx(-0.5 * math.log(0.25 * 0.75))


def test_lambda_returns_mix_the_values_in_and_stop_where_the_discount_is_zero():
    rewards, next_values = jnp.array([1.0, 2.0, 3.0]), jnp.array([10.0, 20.0, 30.0])
    returns = losses.lambda_returns(rewards, jnp.array([1.0, 0.0, 0.5]), next_values, 0.25)
    assert returns.tolist() == [1 + 0.75 * 10 + 0.25 * 2, 2, 3 + 0.5 * 30]


def test_value_loss_sends_no_gradient_to_its_target():
    assert losses.value_loss(0.5, 1.0) == 0.125
    assert losses.value_loss(4.0, 1.0) == 2.5
    assert jax.grad(losses.value_loss, (0, 1))(0.5, 1.0) == (-0.5, 0)


def test_reward_loss_splits_the_target_between_two_bins():
    # Five bins stand at asinh(r) = -2, -1, 0, 1, 2.
    logits = jnp.log(jnp.array([0.1, 0.1, 0.2, 0.5, 0.1]))
    loss = losses.reward_loss(logits, jnp.sinh(0.25))
    assert loss == approx(-0.75 * math.log(0.2) - 0.25 * math.log(0.5), rel=1e-5)


@pytest.mark.parametrize("reward", [-3.0, -0.01, 0.0, 0.4])
def test_a_reward_survives_the_two_hot_form(reward):
    logits = jnp.log(two_hot.to_two_hot(reward, 51))
    assert two_hot.from_logits(logits) == approx(reward, abs=1e-5)


def test_consistency_moves_only_the_prediction():
    predicted = jnp.array([0.6, 0.8])
    assert losses.consistency_loss(predicted, EAST) == approx(0.4)
    assert not jax.grad(losses.consistency_loss, 1)(predicted, EAST).any()


def test_returns_bootstrap_after_n_steps():
    rewards, values = jnp.array([1.0, 2, 4, 8]), jnp.array([100.0, 200, 400, 800])
    returns = losses.n_step_returns(rewards, values, 2, 0.5)
    assert returns.tolist() == [1 + 1 + 100, 2 + 2 + 200, 4 + 4, 8]


def test_actor_loss():
    logits = jnp.log(jnp.array([0.25, 0.75]))
    entropy = -0.25 * math.log(0.25) - 0.75 * math.log(0.75)
    loss = losses.actor_loss(logits, jnp.int32(0), jnp.float32(2), 0.1)
    assert loss == approx(2 * math.log(4) - 0.1 * entropy)


def test_the_bellman_target_looks_only_at_legal_picks():
    values = jnp.array([9.0, -2, -4])
    assert losses.bellman_target(1.0, 0.5, values, jnp.array([False, True, True])) == 0
    assert losses.bellman_target(1.0, 0.5, values, jnp.zeros(3, bool)) == 1


def test_pick_loss_can_discount_the_error_that_all_candidates_share():
    arguments = jnp.array([1.0, 3, 50]), jnp.zeros(3), jnp.array([True, True, False])
    assert losses.pick_loss(*arguments) == 5
    assert losses.pick_loss(*arguments, level_weight=0.25) == 1 + 0.25 * 4


def test_the_linear_prior_runs_from_nothing_to_three_shares():
    def likeliest(subgoal):
        return budgets.log_prior(BudgetConfig(), 4, subgoal, jnp.arange(30), 7.0, 29).argmax()

    assert [likeliest(subgoal) for subgoal in range(4)] == [0, 7, 14, 21]


@pytest.mark.parametrize("subgoals", [2, 3, 8, 9])
def test_the_geometric_prior_can_rest_and_can_keep_even(subgoals):
    multiples = budgets.share_multiples(BudgetConfig(prior="geometric"), subgoals).tolist()
    assert multiples == sorted(set(multiples))
    assert {0, 1} <= set(multiples)
