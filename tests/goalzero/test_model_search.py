"""The agent `model-search`: its model of chance, its search, and what it learns on a market."""

import dataclasses
import functools
import types

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from matplotlib.figure import Figure

from envs import play_world, settings
from envs.market import Market
from envs.support.compiling import quick_jit
from experiments.analysis import search_figure
from experiments.configs import any_problem
from goalzero import ModelSearch, explain_decision, make_agent, make_policy
from goalzero.core.replay import at
from goalzero.model_search.config import TreeConfig
from goalzero.model_search.dynamics import RESOLUTION, Change, Night
from goalzero.model_search.model import Model, Observed, observe
from goalzero.model_search.search import tree_search
from tests.goalzero.training import configure

MARKET = Market(num_nodes=5, budget=5, horizon=4, crowding=0.15)
CONFIG = configure("learned-model", {"train.epochs": 25}, presets=any_problem)
AGENT = ModelSearch(MARKET, CONFIG)
ITEMS = jnp.array([0.5, 0.9, 0.2, 0.7, 0.3])
KEY = jax.random.key(0)

# One night in four is a storm, which moves each of two nodes by 9 with probability 0.8.
STORMS = Night(
    graph_logits=jnp.log(jnp.array([0.75, 0.25])),
    node_logits=jnp.log(jnp.array([[[1.0, 0.0]] * 2, [[0.2, 0.8]] * 2])),
    changes=Change(nodes=jnp.array([[[0.0]] * 2, [[9.0]] * 2]), globals=jnp.array([[0.0], [5.0]])),
)


def test_a_nights_likelihood_multiplies_the_graphs_code_with_each_nodes():
    one_moves = Change(jnp.array([[9.0], [0.0]]), jnp.array([5.0 + RESOLUTION]))
    assert STORMS.log_likelihood(one_moves) == pytest.approx(np.log(0.25 * 0.8 * 0.2) - 0.5, 1e-4)


def test_sampled_nodes_move_together_under_a_common_shock():
    changes = jax.vmap(STORMS.sample)(jax.random.uniform(KEY, (4000, 3)))
    storm, moved = np.array(changes.globals[:, 0] > 0), np.array(changes.nodes[..., 0] > 0)
    assert storm.mean() == pytest.approx(0.25, abs=0.03)
    assert moved[storm].all(axis=1).mean() == pytest.approx(0.8**2, abs=0.05)
    assert not moved[~storm].any()


class TwoDays(Model):
    """One item sells for 1 today, or tomorrow for 0 or 4. The value head wrongly says 0.5."""

    def follow(self, state, subgoal, budget):
        sold = jnp.minimum(budget, state.budget_left)
        return state.replace(budget_left=state.budget_left - sold), sold * state.globals[0]

    def nights(self, key, afterstate, count):
        def tomorrow(price):
            return afterstate.replace(day=afterstate.day + 1, globals=price[None])

        return jax.vmap(tomorrow)(4.0 * (jnp.arange(count) % 2))

    def value(self, state):
        return jnp.where(state.day == 1, state.budget_left * state.globals[0] / 4, 0.0)

    def plan_logits(self, state):
        return jnp.array([0.0, 5.0]) * state.day


@pytest.mark.parametrize(("simulations", "least", "most"), [(4, 0.5, 0.5), (200, 1.5, 2.0)])
def test_a_deeper_search_corrects_a_wrong_value(simulations, least, most):
    """A shallow search gives the mean over both nights, whichever of them it has visited."""
    high = dataclasses.replace(CONFIG.high, subgoals=1)
    network = types.SimpleNamespace(config=dataclasses.replace(CONFIG, high=high))
    root = Observed(jnp.int32(0), jnp.int32(1), jnp.zeros((1, 1)), jnp.ones(1), jnp.ones(1, bool))

    def search():
        config = TreeConfig(simulations=simulations, nights=2, value_nats=0.5)
        roots = jax.tree.map(lambda leaf: leaf[None], root)
        model = TwoDays(network, None, None, horizon=2, max_picks=1)
        return tree_search(config, lambda _: model, KEY, None, roots, explore=False)

    found = at(quick_jit(search)(), 0)
    keep, sell = found.values[jnp.argsort(found.plans)]
    assert sell == pytest.approx(1)
    assert least - 1e-5 <= keep <= most + 1e-5


def forbidden(*_):
    raise AssertionError("the agent called the problem's rules")


@settings
class OnlyPicks(Market):
    apply_night = draw_chance = credit = pick_rewards = greedy_scores = return_scale = forbidden


@settings
class OnlyObservations(OnlyPicks):
    apply_pick = forbidden

    def return_scale(self, instance):
        """The picture of a search shows its values in the problem's units."""
        return 1.0


def test_play_calls_no_rule_but_its_own_picks_and_the_search_not_even_those():
    weights, state = jax.eval_shape(AGENT.init_weights, KEY, ITEMS), MARKET.reset(ITEMS)
    picks = jax.eval_shape(
        lambda weights: make_policy(OnlyPicks(), CONFIG, weights)(KEY, ITEMS, state), weights
    )
    explain = functools.partial(explain_decision, OnlyObservations(), CONFIG)
    search = jax.eval_shape(explain, weights, KEY, ITEMS, state)
    assert (picks.shape, search.values.shape) == ((5,), (CONFIG.search.considered,))


def test_the_same_guard_stops_tuned_which_plays_by_the_rules():
    config = configure("tuned", {}, presets=any_problem)
    weights = jax.eval_shape(make_agent(MARKET, config).init_weights, KEY, ITEMS)
    with pytest.raises(AssertionError, match="called the problem's rules"):
        jax.eval_shape(
            lambda weights: make_policy(OnlyPicks(), config, weights)(
                KEY, ITEMS, MARKET.reset(ITEMS)
            ),
            weights,
        )


@pytest.fixture(scope="module")
def weights():
    source = MARKET.instances()
    state, step = quick_jit(AGENT.init)(KEY, source), quick_jit(AGENT.step)
    for _ in range(CONFIG.train.epochs):
        state, _ = step(state, source)
    return state.weights


@pytest.mark.slow
def test_it_beats_every_policy_that_sells_its_best_items_first(weights):
    def total(policy):
        world = functools.partial(play_world, MARKET, policy, MARKET.instances())
        keys = jax.random.split(KEY, 200)
        return quick_jit(lambda keys: jax.lax.map(world, keys))(keys).rewards.sum()

    assert total(AGENT.policy(weights)) > total(MARKET.planners()["best-first"])


def test_the_model_learns_a_sales_takings_and_both_of_tomorrows_prices(weights):
    @quick_jit
    def imagine(weights):
        graph, state = observe(MARKET, ITEMS, MARKET.reset(ITEMS))
        model = AGENT.model(weights, MARKET.budget, graph)
        afterstate, reward = model.pick(state, 1)
        return afterstate.available, reward, model.nights(KEY, afterstate, 100).globals[:, 4]

    available, reward, prices = jax.device_get(imagine(weights))
    unit = CONFIG.high.reward_unit * MARKET.return_scale(ITEMS)
    assert available.tolist() == [True, False, True, True, True]
    assert unit * reward == pytest.approx(0.3 * 0.9, abs=0.05)
    assert np.mean(abs(prices - 1.0) < 0.1) == pytest.approx(0.3, abs=0.1)
    assert np.mean(abs(prices - 0.3) < 0.1) == pytest.approx(0.7, abs=0.1)


def test_at_a_low_price_one_subgoal_sells_the_best_item_and_the_other_a_poor_one(weights):
    contrast = quick_jit(
        lambda: search_figure.contrast_subgoals(
            AGENT, weights, ITEMS, MARKET.draw_chance(KEY, ITEMS), MARKET.reset(ITEMS), 1
        )
    )()
    np.testing.assert_allclose(contrast.gains, 0.3 * ITEMS, rtol=1e-5)
    impatient, patient = ITEMS[contrast.picks[:, 0]]
    assert impatient == ITEMS.max()
    assert patient < 0.4

    row = Figure().subfigures()
    search_figure.draw_contrast(row, jax.device_get(contrast))
    best_bars = [axes.patches[0].get_facecolor() for axes in row.axes]
    assert best_bars[0] != best_bars[1]
