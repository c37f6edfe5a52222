"""Each baseline, on a problem with a known answer."""

import functools

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from envs import Aim, AimConfig, Graph, InputError, SopConfig, play
from envs.support.compiling import quick_jit
from goalzero import AgentConfig, GoalZero, make_agent
from goalzero.baselines.genetic import daily_budgets
from goalzero.baselines.steps import END_DAY, take_step
from goalzero.baselines.ws_option import fit_potential
from goalzero.core.low_level import LowLevel
from goalzero.core.replay import Pick
from tests.goalzero.probes import Stalls
from tests.goalzero.training import BEST_SIX_OF_16, LATE_MARKET, outcome, small, train

# Monte Carlo returns are those of the policy that played, so old games must be forgotten.
EXPLORING = {"ws_option.epsilon": 0.8, "train.epochs": 120, "train.replay_games": 128}
# Nodes 0 and 1 are both sure to reach node 2, which is sure to reach node 3.
FUNNEL = (4, [0, 1, 2], [2, 2, 3], [1, 1, 1])


@pytest.mark.parametrize(
    ("agent", "changes"),
    [
        ("ws-option", EXPLORING),
        ("flat-dqn", {}),
        ("flat-muzero", {"high.subgoals": 8, "high.batch": 16, "high.td_steps": 3}),
    ],
)
def test_it_learns_to_wait_for_market_day_and_to_sell_the_best(agent, changes):
    config = small(agent, changes=changes)
    picks, earned = outcome(config, train(config))
    assert picks[2] > 5
    assert earned > 0.85 * BEST_SIX_OF_16


def test_ws_option_spends_evenly_until_it_wakes():
    config = small("ws-option", changes=EXPLORING)
    asleep = make_agent(LATE_MARKET, config).init(jax.random.key(0), Stalls()).weights
    assert outcome(config, asleep)[0].tolist() == [2, 2, 2]


def test_director_learns_in_its_dreams_to_sell_the_best():
    config = small("director", changes={"high.reward_unit": 0.3, "high.unroll": 2})
    picks, earned = outcome(config, train(config))
    assert picks.tolist() == [2, 2, 2]
    assert earned > 1.55  # 1.2 at random; 1.69 by always selling the best that is left


def test_the_genetic_search_finds_the_budgets_that_crowding_allows():
    # Every city is worth 1, and a day of k earns k − 0.4(k − 1)²: most at k = 2.
    flat = {"min_profit": 1.0, "drift": 0.0, "limit": 100.0, "crowding": 0.4}
    env = SopConfig(num_nodes=20, horizon=3, budget=12, **flat)
    agent, source = make_agent(env, AgentConfig(agent="ga")), env.instances()

    def evolve(key):
        start = agent.init(key, source)
        return jax.lax.scan(lambda s, _: agent.step(s, source), start, length=20)[0].weights

    assert daily_budgets(env, quick_jit(evolve)(jax.random.key(0)).high).tolist() == [2, 2, 2]


def test_a_genome_stretches_to_another_horizon():
    genome = jnp.log(jnp.array([0.5, 0.25, 0.25]))
    assert daily_budgets(SopConfig(horizon=2, budget=8), genome).tolist() == [4, 2]
    assert daily_budgets(SopConfig(horizon=4, budget=8), genome).tolist() == [2, 2, 1, 1]


def test_a_steps_reward_is_what_it_adds_and_they_sum_to_the_return():
    env, graph = Aim(horizon=2, budget=2), Graph.from_arcs(*FUNNEL)
    chance = env.draw_chance(jax.random.key(0), graph)
    step = functools.partial(take_step, env, graph, chance)
    rewards = jax.lax.scan(step, env.reset(graph), jnp.array([0, 1, END_DAY, END_DAY, 3]))[1]
    assert rewards.tolist() == [2, 1, 1, 0, 0]
    both_at_once = play(env, lambda *_: jnp.arange(2), graph, chance, jax.random.key(0))
    assert rewards.sum() == both_at_once.rewards.sum()


@pytest.mark.parametrize(("picks_left", "expected"), [(1, 1), (2, 1 + 0.997 * 10)])
def test_ws_options_pick_earns_its_marginal_gain_and_looks_no_further_than_the_day(
    picks_left, expected
):
    env, graph = Aim(horizon=2, budget=3), Graph.from_arcs(*FUNNEL)
    state = env.pick(graph, env.reset(graph), 0)
    pick = Pick(state, jnp.int32(1), 0.0, 0, jnp.int32(picks_left), True)
    agent = make_agent(env, AgentConfig(agent="ws-option", ws_option={"own_target": True}))
    target = LowLevel(env, agent.config.low, lambda *_: np.full(4, 10.0), lambda subgoal: subgoal)
    targets = agent.low_targets(target, graph, pick, None, jax.random.key(0))
    assert targets.values.tolist() == pytest.approx([expected])


def test_shaping_fits_only_the_rows_that_are_counted():
    summaries, returns = jnp.array([[1.0, 0], [1, 1], [1, 2], [1, 9]]), jnp.array([3.0, 5, 7, -99])
    potential = fit_potential(summaries, returns, jnp.arange(4) < 3)
    assert potential.tolist() == pytest.approx([3, 2], abs=0.01)


def test_an_agent_refuses_a_config_that_is_not_its_own():
    with pytest.raises(InputError, match="use make_agent"):
        GoalZero(AimConfig(), AgentConfig(agent="director"))
