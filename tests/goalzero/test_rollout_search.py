"""The agent `rollout-search`, on problems whose best schedule is known."""

import functools

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from envs import NO_PICK, SopConfig, play, play_world
from envs.bandit import Bandit
from envs.market import Market
from envs.support.compiling import quick_jit
from experiments.configs import any_problem, sop
from goalzero import RolloutSearch, explain_decision, make_agent, make_policy
from goalzero.core.low_level import LowLevel
from goalzero.core.replay import Decision, Replay, repeat
from goalzero.core.self_play import blank_game
from goalzero.rollout.twins import sample_twins, twin_budgets
from tests.goalzero.training import configure, noisy_weights

MARKET = Market(num_nodes=5, budget=5, horizon=4, crowding=0.05)
KEY = jax.random.key(0)


def tuned(presets=any_problem, **changes):
    return configure("tuned", changes, presets=presets)


def episodes(env, policy):
    world = functools.partial(play_world, env, policy, env.instances())
    return quick_jit(lambda keys: jax.lax.map(world, keys))(jax.random.split(KEY, 300))


@pytest.mark.slow
def test_search_learns_to_wait_for_a_good_price():
    config, source = tuned(**{"train.epochs": 30}), MARKET.instances()
    agent = RolloutSearch(MARKET, config)
    state, step = quick_jit(agent.init)(KEY, source), quick_jit(agent.step)
    for _ in range(config.train.epochs):
        state, _ = step(state, source)
    ours = episodes(MARKET, agent.policy(state.weights))
    optimal = episodes(MARKET, MARKET.planners()["optimal"])
    best_first = episodes(MARKET, MARKET.planners()["best-first"])
    assert ours.rewards.sum() > 0.97 * optimal.rewards.sum()
    assert ours.rewards.sum() > 0.99 * best_first.rewards.sum()
    assert (ours.picks[:, 0] != NO_PICK).sum(axis=1).mean() < 1  # day 1 has the low price


def test_the_search_finds_the_best_budget_for_a_last_day_without_training():
    """The night after the last day is the true reward, whatever the weights are."""
    env = Market(num_nodes=8, budget=8, horizon=1, prices=(1.0,), odds=(1.0,), crowding=0.25)
    config = tuned(**{"high.subgoals": 1, "search.considered": 9, "search.uniform_mix": 1.0})
    items = jnp.ones(8)  # the k-th sale adds 1 - 0.25 (2 k - 3), which is negative from k = 4
    weights = noisy_weights(env, config)
    search = quick_jit(
        lambda: explain_decision(env, config, weights, KEY, items, env.reset(items))
    )()
    assert search.budgets[search.chosen] == 3
    assert search.values[search.chosen] == pytest.approx(2)
    assert sorted(search.budgets.tolist()) == list(range(9))


def test_the_search_does_not_see_the_episodes_chance():
    config, items = tuned(), MARKET.instances().draw(KEY)
    policy = make_policy(MARKET, config, noisy_weights(MARKET, config))
    run = quick_jit(lambda chance: play(MARKET, policy, items, chance, KEY))
    poor = jnp.zeros((MARKET.horizon, 2), int)
    first, second = run(poor), run(poor.at[1:].set(1))
    np.testing.assert_array_equal(first.picks[:2], second.picks[:2])
    assert (first.rewards[2:] != second.rewards[2:]).any()


def test_an_opening_passes_over_the_best_nodes_for_the_first_pick_alone():
    items = jnp.array([0.5, 0.9, 0.1, 0.7, 0.3])
    sold = MARKET.pick(items, MARKET.reset(items), 1)

    by_value = LowLevel(MARKET, tuned().low, lambda *_: items, lambda z: z, opens_by_rank=True)

    for opening, expected in {0: [3, 0], 2: [4, 3], 9: [0, 3]}.items():
        picks = by_value.picks(items, sold, jnp.int32(opening), jnp.int32(2))
        assert picks[:2].tolist() == expected


def test_the_control_opens_with_the_best_pick():
    env, config = SopConfig(num_nodes=20, horizon=2, budget=4), tuned(sop)
    weights, instance = noisy_weights(env, config), env.instances().draw(KEY)
    agent, state = make_agent(env, config), env.reset(instance)
    control = agent.even_policy(weights)
    values = agent.low_level(weights).values(instance, state, jnp.int32(0), jnp.int32(2))
    best = jnp.where(env.legal(instance, state), values, -jnp.inf).argmax()
    assert control(KEY, instance, state)[0] == best


def test_only_a_problem_in_which_picks_change_little_trains_on_twins():
    few_calls, many_calls = (Bandit(num_nodes=8, horizon=3, budget=calls) for calls in (2, 24))
    assert RolloutSearch(few_calls, tuned()).trains_on_twins
    assert not RolloutSearch(few_calls, tuned(twins_below=0.0)).trains_on_twins
    assert not RolloutSearch(many_calls, tuned()).trains_on_twins
    assert not RolloutSearch(MARKET, tuned()).trains_on_twins


def test_the_second_of_two_twins_plays_any_budget_up_to_twice_the_even_one():
    states = repeat(MARKET.reset(jnp.ones(5)), 200)  # The even budget is 2.
    budgets = twin_budgets(MARKET, KEY, states, jnp.full(200, 5))
    assert set(budgets[::2].tolist()) == {5}
    assert set(budgets[1::2].tolist()) == {0, 1, 2, 3, 4}


def test_twins_are_sampled_together_from_the_games_that_are_held():
    game = jax.jit(lambda: blank_game(MARKET, jnp.int32(0), jnp.ones(5), Decision(0, 0)))()
    games = repeat(game, 4).replace(instance_key=jnp.array([7, 7, 9, 9]))
    replay = Replay.empty(game, 8).add(games)
    sampled, days = jax.jit(jax.vmap(sample_twins, (None, 0)))(replay, jax.random.split(KEY, 50))
    assert set(map(tuple, sampled.instance_key.tolist())) == {(7, 7), (9, 9)}
    assert set(days.tolist()) == {0, 1, 2, 3}
