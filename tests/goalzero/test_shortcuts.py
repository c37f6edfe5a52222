"""What `rollout-search` does on large instances."""

import jax
import jax.numpy as jnp
import pytest

from envs import NO_PICK, derived, pick_greedily
from envs.bandit import Bandit
from experiments.configs import any_problem
from goalzero import explain_decision
from goalzero.rollout.lots import pick_in_lots
from tests.goalzero.training import configure, noisy_weights

pytestmark = pytest.mark.usefixtures("crude_compiling")

ENV, KEY = Bandit(num_nodes=60, horizon=2, budget=50), jax.random.key(0)
PEOPLE = ENV.instances().draw(KEY)
MORNING = ENV.reset(PEOPLE)
WORTH = jax.random.uniform(KEY, (60,))


def in_lots(values, budget, state=MORNING):
    """The picks, and the number of passes that they took."""
    passes = []

    def counted(now):
        jax.debug.callback(lambda: passes.append(None))
        return values(now)

    picks = pick_in_lots(ENV, PEOPLE, state, jnp.int32(budget), counted, 16).tolist()
    jax.effects_barrier()
    return picks, len(passes)


def one_by_one(values, budget):
    return pick_greedily(ENV, PEOPLE, MORNING, budget, lambda now, _: values(now))[1].tolist()


def test_a_ranking_that_holds_takes_few_passes():
    lots = (1, 2, 4, 8, 16, 14)
    assert in_lots(lambda _: WORTH, sum(lots)) == (one_by_one(lambda _: WORTH, sum(lots)), 6)


def test_a_ranking_that_each_pick_overturns_takes_a_pass_for_each():
    def values(now):
        return jnp.where(now.called.sum() % 2 == 0, WORTH, -WORTH)

    assert in_lots(values, 12) == (one_by_one(values, 12), 12)


def test_a_lot_ends_with_the_legal_nodes():
    picks, _ = in_lots(lambda _: WORTH, 20, MORNING.replace(called=jnp.arange(60) >= 5))
    assert sorted(picks[:5]) == [0, 1, 2, 3, 4]
    assert set(picks[5:]) == {NO_PICK}


def test_fewer_rollouts_compare_half_as_many_plans():
    config = configure("tuned", {"shortcuts_above": 15}, presets=any_problem)
    weights = noisy_weights(ENV, config)
    search = jax.jit(lambda: explain_decision(ENV, config, weights, KEY, PEOPLE, MORNING))()
    assert search.visits.shape == (4,)
    assert search.visits.sum() == 64 // (2 * 4)


def test_the_rough_scale_of_returns_is_near_the_exact_one():
    env = Bandit(num_nodes=30, horizon=2, budget=4)
    rough = derived.return_scale(env, env.greedy_scores, env.instances, coarseness=2)
    assert rough == pytest.approx(env.return_scale(None), rel=0.15)
