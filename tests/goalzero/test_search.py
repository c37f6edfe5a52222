"""Search on models whose best subgoal is known."""

import dataclasses
import functools

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from goalzero.core import two_hot
from goalzero.paper.config import SearchConfig
from goalzero.paper.search import tree_search

pytestmark = pytest.mark.usefixtures("crude_compiling")

ROOTS = 64
PUCT, GUMBEL = SearchConfig(scale_q=False), SearchConfig(kind="gumbel", simulations=64)


@jax.tree_util.register_dataclass
@dataclasses.dataclass
class Tables:
    """A latent is [root, depth, first subgoal]. The policy is uniform and the value is 0."""

    first_rewards: jax.Array  # [root, subgoal]
    second_rewards: jax.Array  # [root, first subgoal]

    def next_latent(self, latent, subgoal):
        root, depth, first = latent.T
        return jnp.stack([root, depth + 1, jnp.where(depth == 0, subgoal, first)], axis=-1)

    def reward_logits(self, latent, subgoal):
        root, depth, first = latent.astype(int).T
        second = jnp.where(depth == 1, self.second_rewards[root, first], 0)
        reward = jnp.where(depth == 0, self.first_rewards[root, subgoal], second)
        return jnp.log(jax.vmap(two_hot.to_two_hot, (0, None))(reward, 51))

    def policy_logits(self, latent):
        return jnp.zeros((*latent.shape[:-1], self.first_rewards.shape[1]))

    def value(self, latent):
        return jnp.zeros(latent.shape[:-1])


@functools.partial(jax.jit, static_argnums=0)
def plan(config, model, days_left, progress=None, seed=0):
    latents = jnp.zeros((ROOTS, 3)).at[:, 0].set(jnp.arange(ROOTS))
    days = jnp.full(ROOTS, days_left)
    key = jax.random.key(seed)
    return tree_search(
        config, model, key, latents, days, discount=1, max_depth=5, progress=progress
    )


@pytest.mark.parametrize("config", [PUCT, GUMBEL], ids=["puct", "gumbel"])
def test_search_finds_the_best_of_32_arms(config):
    arms = jax.random.uniform(jax.random.key(1), (ROOTS, 32))
    chosen = plan(config, Tables(arms, jnp.zeros_like(arms)), days_left=1).subgoal
    assert np.mean(chosen == arms.argmax(axis=1)) >= 0.95


@pytest.mark.parametrize("config", [PUCT, GUMBEL], ids=["puct", "gumbel"])
def test_search_finds_a_reward_two_steps_deep_if_two_days_are_left(config):
    patient = jnp.arange(ROOTS) % 4
    hasty = (patient + 1) % 4
    model = Tables(0.3 * jax.nn.one_hot(hasty, 4), jax.nn.one_hot(patient, 4))
    np.testing.assert_array_equal(plan(config, model, days_left=2).subgoal, patient)
    np.testing.assert_array_equal(plan(config, model, days_left=1).subgoal, hasty)


@pytest.mark.parametrize("config", [PUCT, GUMBEL], ids=["puct", "gumbel"])
def test_search_explores_in_training_only(config):
    arms = 0.02 * jax.random.uniform(jax.random.key(1), (ROOTS, 4))
    model = Tables(arms, jnp.zeros_like(arms))

    def depends_on_the_key(progress):
        first, second = (plan(config, model, 1, progress, seed).subgoal for seed in (0, 1))
        return (first != second).any()

    assert depends_on_the_key(jnp.float32(0))
    assert not depends_on_the_key(None)


def test_scaled_values_make_puct_blind_to_the_size_of_rewards():
    arms = jax.random.uniform(jax.random.key(1), (ROOTS, 4))

    def visits_of_the_best(config, size):
        visits = plan(config, Tables(size * arms, jnp.zeros_like(arms)), days_left=1).visits
        return visits[jnp.arange(ROOTS), arms.argmax(axis=1)].mean()

    scaled = SearchConfig(scale_q=True)
    assert visits_of_the_best(scaled, 0.01) == pytest.approx(visits_of_the_best(scaled, 1), abs=2)
    assert visits_of_the_best(PUCT, 0.01) < 0.6 * visits_of_the_best(scaled, 0.01)
