"""The whole agent, on problems with known answers."""

import dataclasses
import functools

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from scipy import stats

from envs import NO_PICK, AimConfig, SopConfig, play, play_world
from envs.compiling import quick_jit
from experiments.configs import aim
from experiments.goalzero_runs.config import RunConfig
from goalzero import GoalZero, make_planners, make_policy
from goalzero.losses import chordal_distance
from goalzero.networks.world_model import WorldModel
from tests.goalzero.probes import Market, Stalls

SMALL = {
    "train.epochs": 60,
    "high.encoder.reach_hops": 0,
    "high.reward_unit": 0.3,
    "low.torso.layers": 0,
    "low.torso.reach_hops": 0,
    "low.candidates": 4,
}


def configure(preset, changes):
    config = aim.get_config(preset)
    config.update_from_flattened_dict(changes)
    return RunConfig(**config.to_dict())


@functools.cache
def train(env, config):
    agent = GoalZero(env, config)

    def run(key):
        start, epochs = agent.init(key, Stalls()), config.train.epochs
        return jax.lax.scan(lambda state, _: agent.step(state, Stalls()), start, length=epochs)[0]

    return quick_jit(run)(jax.random.key(0)).weights


def play_many(env, config, weights):
    run = jax.vmap(functools.partial(play_world, env, make_policy(env, config, weights), Stalls()))
    return quick_jit(run)(jax.random.split(jax.random.key(1), 64))


LATE_MARKET = Market(horizon=3, budget=6, market_day=2)
BEST_SIX_OF_16 = sum(range(11, 17)) / 17  # the mean of uniform order statistics


@pytest.mark.parametrize("market_day", [0, 2])
def test_the_agent_learns_a_schedule_that_is_far_from_even(market_day):
    env, config = Market(horizon=3, budget=6, market_day=market_day), configure("tuned", SMALL)
    episodes = play_many(env, config, train(env, config))
    assert (episodes.picks[:, market_day] != NO_PICK).sum(axis=1).mean() > 5.5
    assert episodes.rewards.sum(axis=1).mean() > 0.9 * BEST_SIX_OF_16


def test_the_papers_algorithm_learns_the_schedule_and_the_picks_too():
    changes = {"high.subgoals": 4, "high.unroll": 2, "train.epochs": 100, "low.target_rate": 0.1}
    config = configure("paper-small", changes | {"low.torso.reach_hops": 0, "low.batch": 32})
    episodes = play_many(LATE_MARKET, config, train(LATE_MARKET, config))
    assert (episodes.picks[:, 2] != NO_PICK).sum(axis=1).mean() > 5
    assert episodes.rewards.sum(axis=1).mean() > 0.75 * BEST_SIX_OF_16  # at random, 0.63 of it


def test_the_control_keeps_even_budgets():
    config = configure("tuned", SMALL)
    control = dataclasses.replace(config, agent="even-learned")
    episodes = play_many(LATE_MARKET, control, train(LATE_MARKET, config))
    assert ((episodes.picks != NO_PICK).sum(axis=2) == 2).all()


def test_the_order_loss_raises_the_rank_correlation_of_score_and_duration():
    def correlation(config):
        model = WorldModel(config).bind(train(LATE_MARKET, config).high)
        instance, subgoals = Stalls().draw(jax.random.key(2)), jnp.arange(config.high.subgoals)
        latent = model.encode(LATE_MARKET.observe(instance, LATE_MARKET.reset(instance)))
        scores = chordal_distance(latent, model.next_latent(latent, subgoals))
        # Under the prior, later subgoals last longer.
        return stats.kendalltau(scores + model.margin(subgoals), subgoals).statistic

    without = correlation(configure("tuned", SMALL | {"geometry.order_weight": 0.0}))
    with_order = correlation(configure("tuned", SMALL))
    assert with_order > max(without + 0.1, 0.8)


def noisy_weights(env, config):
    """Heads start at zero, which would make every decision the same."""
    key = jax.random.key(0)
    shapes = jax.eval_shape(
        lambda: GoalZero(env, config).init_weights(key, env.instances().draw(key))
    )
    random = np.random.default_rng(0)
    return jax.tree.map(lambda leaf: jnp.float32(random.normal(0, 0.3, leaf.shape)), shapes)


@pytest.mark.parametrize("problem", [AimConfig, SopConfig])
def test_one_set_of_weights_plays_at_another_size_horizon_and_budget(problem):
    config = configure("tuned", {})
    weights = noisy_weights(problem(num_nodes=20, horizon=2, budget=4), config)
    env = problem(num_nodes=90, horizon=7, budget=19)
    policy = make_policy(env, config, weights)
    episode = quick_jit(lambda key: play_world(env, policy, env.instances(), key))(
        jax.random.key(0)
    )
    picks = episode.picks[episode.picks != NO_PICK].tolist()
    assert 0 < len(picks) == len(set(picks)) <= 19
    assert np.isfinite(episode.rewards).all()


@pytest.mark.parametrize("problem", [AimConfig, SopConfig])
def test_worlds_with_the_same_past_and_different_futures_get_the_same_decision(problem):
    env, config = problem(num_nodes=60, horizon=4, budget=16), configure("tuned", {})
    key, other_key = jax.random.split(jax.random.key(0))
    instance = env.instances().draw(key)
    chance, other = env.draw_chance(key, instance), env.draw_chance(other_key, instance)
    policies = [make_policy(env, config, noisy_weights(env, config)), *make_planners(env).values()]
    futures_differed = []
    for policy in policies:
        run = quick_jit(lambda chance, policy=policy: play(env, policy, instance, chance, key))
        episode = run(chance)
        if problem is AimConfig:  # the first night tosses the coins of the first seeds' arcs
            first_night = jnp.isin(instance.tails, episode.picks[0])
        else:
            first_night = (jnp.arange(env.horizon) == 0)[:, None]
        branch = run(jnp.where(first_night, chance, other))
        np.testing.assert_array_equal(episode.picks[:2], branch.picks[:2])
        futures_differed.append((episode.picks[2:] != branch.picks[2:]).any())
    assert any(futures_differed)
