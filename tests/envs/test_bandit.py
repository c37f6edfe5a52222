import functools
import itertools

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from envs import NO_PICK, check_problem
from envs.bandit import Bandit, BanditState, People, priced_values, whittle_index

pytestmark = pytest.mark.usefixtures("crude_compiling")

KEY = jax.random.key(0)
# The first person gains little today but stays, and the second gains much but soon leaves.
TWO = People(
    if_left=jnp.array([[0.1, 0.1], [0.9, 0.2]]),
    if_called=jnp.array([[0.4, 0.6], [0.95, 0.3]]),
    engaged_at_first=jnp.array([False, False]),
)


def test_it_passes_the_exported_contract():
    check_problem(Bandit(num_nodes=3, horizon=3, budget=4))


def test_a_call_raises_the_chance_for_one_night():
    env = Bandit(num_nodes=2, horizon=2, budget=3)
    chance = jnp.array([[0.3, 0.3], [0.92, 0.05]])
    afterstate = env.pick_all(TWO, env.reset(TWO), jnp.array([0, 0, NO_PICK]))
    state, first_reward = env.end_day(TWO, afterstate, chance)
    assert (state.engaged.tolist(), first_reward, state.budget_left) == ([True, False], 1, 2)
    assert env.end_day(TWO, state, chance)[0].engaged.tolist() == [False, True]


def test_at_the_whittle_index_a_call_just_pays():
    people = Bandit(num_nodes=50).instances().draw(KEY)
    index, lift = whittle_index(people), people.if_called - people.if_left
    for engaged in (0, 1):
        values = priced_values(people, index[engaged], 300)
        gain = lift[engaged] * (1 + values[1] - values[0])
        np.testing.assert_allclose(gain, index[engaged], atol=1e-3)


def test_the_planners_call_the_person_who_stays_unless_the_end_is_near():
    env = Bandit(num_nodes=2, horizon=10, budget=1)
    first_day = env.reset(TWO)
    last_day = first_day.replace(day=jnp.int32(9))
    assert env.whittle_policy(KEY, TWO, first_day).tolist() == [0]
    assert env.lagrangian_policy(KEY, TWO, last_day).tolist() == [1]
    longer = Bandit(num_nodes=2, horizon=10, budget=4)
    assert longer.lagrangian_policy(KEY, TWO, longer.reset(TWO)).tolist() == [0] + [NO_PICK] * 3


@pytest.mark.parametrize("budget", [0, 3, 12])
def test_the_optimum_lies_between_the_lagrangian_policy_and_its_bound(budget):
    env = Bandit(num_nodes=3, horizon=4, budget=budget)
    people = jax.device_get(env.instances().draw(KEY))
    subsets = list(itertools.product((0, 1), repeat=3))
    plan = jax.jit(env.lagrangian_policy)

    def every_move(day, left, engaged):
        return [called for called in subsets if sum(called) <= left]

    def the_policys_move(day, left, engaged):
        state = BanditState(day, left, np.array(engaged, bool), np.zeros(3, bool))
        return [np.isin(range(3), plan(KEY, people, state))]

    @functools.cache
    def value(moves, day, left, engaged):
        def worth(called):
            chances = np.where(called, people.if_called, people.if_left)[engaged, range(3)]
            return sum(
                np.where(after, chances, 1 - chances).prod()
                * (sum(after) + value(moves, day + 1, left - int(sum(called)), after))
                for after in subsets
            )

        return max(map(worth, moves(day, left, engaged))) if day < env.horizon else 0

    start = 0, budget, tuple(map(int, people.engaged_at_first))
    policy, optimum = value(the_policys_move, *start), value(every_move, *start)
    bound = env.lagrangian_bound(people)
    assert 0.98 * optimum < policy <= optimum + 1e-4
    assert optimum - 1e-4 <= bound < 1.03 * optimum
    if budget != 3:  # With no calls, or calls for everyone, the price changes nothing.
        assert bound == pytest.approx(optimum, abs=1e-4)
