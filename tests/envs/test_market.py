import functools
import itertools

import jax
import numpy as np
import pytest

from envs import check_problem, play
from envs.market import Market

pytestmark = pytest.mark.usefixtures("crude_compiling")

VALUES = np.array([0.9, 0.15, 0.5, 0.3], np.float32)
RULES = {"num_nodes": 4, "horizon": 3, "prices": (0.6, 0.2, 1.0), "odds": (0.3, 0.5, 0.2)}
CHAIN = 0.25 * np.eye(3) + 0.75 * np.array(RULES["odds"])


def brute_force(budget, prices, chain, level, best_first=False):
    """Tries every subset on every day. `prices` is [days, levels]."""

    def best(day, level, held):
        if day == len(prices):
            return 0
        most = budget - (len(VALUES) - len(held))
        choices = (set(c) for k in range(most + 1) for c in itertools.combinations(held, k))
        return max(
            prices[day][level] * sum(VALUES[item] for item in sold)
            - 0.1 * max(len(sold) - 1, 0) ** 2
            + sum(p * best(day + 1, after, held - sold) for after, p in enumerate(chain[level]))
            for sold in choices
            if not best_first or all(VALUES[a] > VALUES[b] for a in sold for b in held - sold)
        )

    return best(0, level, set(range(len(VALUES))))


def expected_return(env, name):
    """Exact: it plays every path of prices through the real rules."""
    paths = np.array(list(itertools.product(range(3), repeat=2)))
    odds = CHAIN[1, paths[:, 0]] * CHAIN[paths[:, 0], paths[:, 1]]
    chances = np.tile(np.pad(paths, ((0, 0), (0, 1)))[..., None], 3)
    episode = functools.partial(play, env, env.planners()[name], jax.numpy.array(VALUES))
    episodes = jax.jit(jax.vmap(episode, (0, None)))(chances, jax.random.key(0))
    return float(episodes.rewards.sum(axis=1) @ odds)


@pytest.mark.parametrize("budget", [4, 2])
def test_optimal_equals_brute_force(budget):
    env = Market(**RULES, persistence=0.25, budget=budget)
    best = brute_force(budget, [env.prices] * 3, CHAIN, 1)
    assert expected_return(env, "optimal") == pytest.approx(best, abs=1e-5)


def test_the_restricted_planners_equal_brute_force_under_their_restrictions():
    env = Market(**RULES, persistence=0.25, budget=4)
    mean_prices = [[np.linalg.matrix_power(CHAIN, day)[1] @ env.prices] for day in range(3)]
    in_order = brute_force(4, [env.prices] * 3, CHAIN, 1, best_first=True)
    assert expected_return(env, "best-first") == pytest.approx(in_order, abs=1e-5)
    blind = brute_force(4, mean_prices, [[1]], 0)
    assert expected_return(env, "fixed-plan") == pytest.approx(blind, abs=1e-5)
    assert max(in_order, blind) < brute_force(4, [env.prices] * 3, CHAIN, 1) - 1e-3


def test_prices_follow_the_chain():
    env = Market(**RULES | {"horizon": 4000}, persistence=0.25)
    chance = np.array(env.draw_chance(jax.random.key(0), VALUES))
    np.testing.assert_allclose(np.eye(3)[chance].mean(axis=0), CHAIN, atol=0.03)


def test_it_passes_the_exported_contract():
    check_problem(Market())
