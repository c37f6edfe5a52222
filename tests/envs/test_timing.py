import functools
import itertools

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from envs import NO_PICK, check_problem
from envs.timing.exact import LevelsState
from envs.timing.orchard import Orchard
from envs.timing.repairs import Repairs

pytestmark = pytest.mark.usefixtures("crude_compiling")

NODES = 3
MOVES = list(itertools.product((False, True), repeat=NODES))
STATES = list(itertools.product(range(3), repeat=NODES))


@pytest.mark.parametrize(
    "env",
    [
        Repairs(machines=NODES, horizon=4, budget=3, fee=500),
        Orchard(trees=NODES, horizon=4, budget=2),
    ],
    ids=["repairs", "orchard"],
)
def test_optimal_makes_a_best_move_in_every_state(env):
    instance = env.instances().draw(jax.random.key(3))
    odds = np.array(env.transitions(instance), float)
    reward = jax.vmap(jax.vmap(env.day_reward, (None, None, 0)), (None, 0, None))
    rewards = np.array(reward(instance, jnp.array(STATES), jnp.array(MOVES)), float)
    pickable = np.array(jax.vmap(env.pickable)(jnp.array(STATES)))

    @functools.cache
    def worth(day, left, index, move):
        if sum(MOVES[move]) > left or (MOVES[move] & ~pickable[index]).any():
            return -np.inf
        afterstate, left = np.where(MOVES[move], 0, STATES[index]), left - sum(MOVES[move])
        return rewards[index, move] + sum(
            odds[range(NODES), afterstate, levels].prod() * best(day + 1, left, after)
            for after, levels in enumerate(STATES)
        )

    @functools.cache
    def best(day, left, index):
        moves = range(len(MOVES))
        return 0 if day == env.horizon else max(worth(day, left, index, m) for m in moves)

    states = list(np.ndindex(env.horizon, env.budget + 1, len(STATES)))
    days, lefts, indices = jnp.array(states).T
    batch = LevelsState(
        days, lefts, jnp.array(STATES)[indices], jnp.zeros((len(states), NODES), bool)
    )
    plan = jax.jit(jax.vmap(env.planners()["optimal"], (None, None, 0)))
    plans = np.array(plan(jax.random.key(0), instance, batch))
    assert (plans != NO_PICK).any()
    for state, picks in zip(states, plans, strict=True):
        move = MOVES.index(tuple(np.isin(range(NODES), picks)))
        assert worth(*state, move) == pytest.approx(best(*state), rel=1e-4, abs=1e-8)


@pytest.mark.parametrize("env", [Repairs(machines=3), Orchard(trees=3)], ids=["repairs", "orchard"])
def test_they_pass_the_exported_contract(env):
    check_problem(env)
