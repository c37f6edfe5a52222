"""On numbers worked out by hand."""

import math

import jax
import jax.numpy as jnp
import numpy as np
from pytest import approx  # noqa: PT013

from arl import losses
from arl.networks import clip_length, length_normalise, soft_normalise


def test_a_goal_ends_the_backup():
    assert losses.backup(jnp.array([True, False]), 0.5, jnp.array([-8, -8])).tolist() == [0, -5]


def test_the_expectile_leans_towards_targets_above_the_value():
    loss = losses.expectile_loss(jnp.zeros(2), jnp.array([2.0, -1]), 0.7)
    assert loss == approx((0.7 * 4 + 0.3 * 1) / 2)


def test_heads_regress_to_one_target_and_their_losses_add():
    assert losses.regression_loss(jnp.array([[1.0, 2], [3, 1]]), jnp.ones(2)) == (4 + 1) / 2


def test_a_mixture_is_as_likely_as_its_nearer_mode_times_that_modes_weight():
    log_weights, means = jnp.log(jnp.array([[0.25, 0.75]])), jnp.array([[[1.0], [90.0]]])
    loss = losses.mixture_negative_log_likelihood(log_weights, means, jnp.zeros((1, 1)), 0.5)
    assert loss[0] == approx(math.log(4) + 0.5 * 2**2)


def test_ivl_takes_its_weight_from_the_target_network():
    heads, slow = jnp.array([[0.0, 0], [1, 1]]), jnp.array([[1.0, 0], [4, 2]])
    backups = jnp.array([[2.0, 2], [4, 4]])
    # The least backup is 2: below the first row's slow mean of 2.5, above the second's of 1.
    assert losses.ivl_loss(heads, slow, backups, 0.7) == approx((0.3 * 13 + 0.7 * 13) / 2)
    assert losses.ivl_loss(heads[:, :1], slow[:, :1], backups[:, :1], 0.7) == approx(0.3 * 13)


def test_awr_caps_its_weight_and_sends_no_gradient_to_the_advantage():
    mean, action, advantage = jnp.zeros((2, 2)), jnp.array([[1.0, 1], [2, 0]]), jnp.array([0.5, 99])
    assert losses.awr_loss(mean, action, advantage, 2) == approx((math.e * 1 + 100 * 2) / 2)
    assert not jax.grad(losses.awr_loss, 2)(mean, action, advantage, 2).any()


def test_ddpgbc_divides_by_a_size_that_carries_no_gradient():
    arguments = jnp.zeros((2, 1)), jnp.full((2, 1), 2.0), jnp.array([-6.0, 2]), 0.1
    assert losses.ddpgbc_loss(*arguments) == approx(2 / 4 + 0.1 * 2)
    np.testing.assert_allclose(jax.grad(losses.ddpgbc_loss, 2)(*arguments), -1 / 8, rtol=1e-5)


def test_normalisations():
    option = jnp.array([0.3, 0.4, 0, 0])
    np.testing.assert_allclose(length_normalise(option), 4 * option)
    np.testing.assert_allclose(soft_normalise(option), 4 * math.tanh(0.5) * option, rtol=1e-6)
    np.testing.assert_allclose(clip_length(option), option)
    np.testing.assert_allclose(clip_length(10 * option), 4 * option, rtol=1e-6)
