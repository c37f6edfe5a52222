"""The whole agent, on problems with known answers."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from scipy import stats

from envs import NO_PICK, AimConfig, SopConfig, play, play_world
from envs.support.compiling import quick_jit
from goalzero import WorldModel, make_agent, make_planners, make_policy
from goalzero.core.losses import chordal_distance
from goalzero.paper.budget import budget_logits
from goalzero.paper.high_loss import subgoal_margins
from tests.goalzero.probes import Stalls
from tests.goalzero.training import (
    BEST_SIX_OF_16,
    LATE_MARKET,
    configure,
    noisy_weights,
    outcome,
    small,
    train,
)

_PROBE = {
    "train.epochs": 60,
    "high.encoder.reach_hops": 0,
    "high.reward_unit": 0.3,
    "low.torso.layers": 0,
    "low.torso.reach_hops": 0,
    "low.candidates": 4,
}
SCHEDULE = configure("tuned", _PROBE)

# B has no prior over budgets. Its actor needs longer, and some runs still settle on a wrong day.
PATIENT = {"train.epochs": 150, "budget.entropy": 0.5, "budget.warmup_epochs": 15}


def paper(variant):
    return small(variant=variant, changes=PATIENT if variant == "B" else {"train.epochs": 120})


@pytest.mark.parametrize("market_day", [0, 2])
def test_budget_schedule_learns_one_that_is_far_from_even(market_day):
    picks, earned = outcome(SCHEDULE, train(SCHEDULE, market_day), market_day)
    assert picks[market_day] > 5.5
    assert earned > 0.9 * BEST_SIX_OF_16


@pytest.mark.slow
@pytest.mark.parametrize("variant", ["", "B", "C", "D", "F", "no-pull", "no-push", "no-order"])
def test_the_papers_algorithm_and_each_variant_learn_the_schedule_and_the_picks(variant):
    config, seeds = paper(variant), range(3 if variant == "B" else 1)
    picks, earned = (
        np.median(each, axis=0)
        for each in zip(*(outcome(config, train(config, 2, seed)) for seed in seeds), strict=True)
    )
    assert picks[2] > 5
    assert earned > 0.75 * BEST_SIX_OF_16  # at random, 0.63 of it


def test_an_agents_low_level_alone_keeps_even_budgets():
    policy = make_agent(LATE_MARKET, SCHEDULE).even_policy(train(SCHEDULE, 2))
    episode = quick_jit(lambda key: play_world(LATE_MARKET, policy, Stalls(), key))(
        jax.random.key(0)
    )
    assert (episode.picks != NO_PICK).sum(axis=1).tolist() == [2, 2, 2]


def first_day(config, weights):
    """The world model, the instance, the state and its latent."""
    model, instance = WorldModel(config).bind(weights.high), Stalls().draw(jax.random.key(2))
    state = LATE_MARKET.reset(instance)
    return model, instance, state, model.encode(LATE_MARKET.observe(instance, state))


@pytest.mark.slow
def test_the_order_loss_raises_the_rank_correlation_of_score_and_duration():
    def correlation(config):
        model, _, _, latent = first_day(config, train(config, 2, 0))
        subgoals = jnp.arange(config.high.subgoals)
        scores = chordal_distance(latent, model.next_latent(latent, subgoals))
        # Under the prior, later subgoals last longer.
        return stats.kendalltau(scores + model.margin(subgoals), subgoals).statistic

    assert correlation(paper("")) > max(correlation(paper("no-order")) + 0.1, 0.8)


@pytest.mark.parametrize(("variant", "alike"), [("B", True), ("no-prior", False)])
def test_only_in_variant_b_do_all_subgoals_get_the_same_budgets(variant, alike):
    config = paper(variant)
    model, *day = first_day(config, noisy_weights(LATE_MARKET, config, Stalls()))
    first, second = (budget_logits(LATE_MARKET, model, *day, subgoal) for subgoal in (0, 1))
    assert np.array_equal(first, second) == alike


def test_variant_ds_margin_is_the_cap_times_the_average_budget():
    model = WorldModel(paper("D")).bind({})
    assert subgoal_margins(LATE_MARKET, model, np.arange(2)).tolist() == pytest.approx([0.2, 0.2])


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
    env = problem(num_nodes=60, horizon=4, budget=16)
    config = configure("tuned", {"search.considered": 3})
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
