"""What every environment promises, beyond `check_problem`."""

import chex
import jax
import jax.numpy as jnp
import numpy as np
import pytest

from envs import (
    NO_PICK,
    AimConfig,
    Env,
    SopConfig,
    Split,
    check_problem,
    pick_greedily,
    play,
    play_world,
    world_key,
)

pytestmark = pytest.mark.usefixtures("crude_compiling")

SMALL = {"num_nodes": 24, "horizon": 4, "budget": 7}
CONFIGS = [AimConfig(**SMALL), SopConfig(**SMALL, limit=0.3)]


@pytest.fixture(params=CONFIGS, ids=["aim", "sop-tight"], scope="module")
def env(request):
    return request.param


@pytest.fixture(scope="module")
def instance(env):
    return jax.jit(env.instances().draw)(jax.random.key(0))


def random_policy(env, per_day):
    def policy(key, instance, state):
        scores = jax.random.uniform(key, (env.num_nodes,))
        return pick_greedily(env, instance, state, per_day, lambda *_: scores)[1]

    return policy


def test_worlds_play_under_jit_vmap_and_scan_with_one_trace(env):
    chex.clear_trace_counter()

    @jax.jit
    @jax.vmap
    @chex.assert_max_traces(1)
    def run(world):
        key = world_key(Split.TEST, world)
        return play_world(env, random_policy(env, 3), env.instances(), key)

    first, second = run(jnp.arange(4)), run(jnp.arange(2, 6))
    chex.assert_trees_all_equal(first.rewards[2:], second.rewards[:2])
    assert (first.picks != NO_PICK).sum(axis=2).tolist() == [[3, 3, 1, 0]] * 4


def test_an_illegal_pick_changes_nothing(env, instance):
    state = env.pick(instance, env.reset(instance), jnp.int32(3))
    assert state.budget_left == 6
    assert not env.legal(instance, state)[3]
    for node in (3, NO_PICK, -5, 24):
        chex.assert_trees_all_equal(env.pick(instance, state, jnp.int32(node)), state)
    spent = state.replace(budget_left=jnp.int32(0))
    chex.assert_trees_all_equal(env.pick(instance, spent, jnp.int32(4)), spent)


def test_the_end_is_absorbing(env, instance):
    over = env.pick(instance, env.reset(instance), jnp.int32(3)).replace(day=jnp.int32(4))
    after, reward = env.end_day(instance, over, env.draw_chance(jax.random.key(1), instance))
    chex.assert_trees_all_equal(after, over)
    assert reward == 0
    assert not env.legal(instance, over).any()


def test_days_pass_without_picks(env, instance):
    chance = env.draw_chance(jax.random.key(1), instance)
    episode = play(env, random_policy(env, 0), instance, chance, jax.random.key(2))
    assert episode.rewards.tolist() == [0, 0, 0, 0]


def test_the_first_days_pick_rewards_add_up_to_its_reward(env, instance):
    state, chance = env.reset(instance), env.draw_chance(jax.random.key(1), instance)
    picks = jnp.array([5, 2, 9, 17, NO_PICK, NO_PICK, NO_PICK])
    _, reward = env.end_day(instance, env.pick_all(instance, state, picks), chance)
    shares = env.pick_rewards(instance, state, picks, chance)
    assert shares.sum() == pytest.approx(float(reward), abs=1e-4)
    assert not shares[4:].any()


def test_the_splits_are_separate_streams():
    keys = {
        tuple(np.asarray(jax.random.key_data(world_key(split, world))))
        for split in Split
        for world in range(20)
    }
    assert len(keys) == 60


def test_no_array_grows_with_the_square_of_the_nodes(env):
    def largest_temporary(nodes):
        big = type(env)(num_nodes=nodes)
        run = jax.jit(lambda key: play_world(big, random_policy(big, 1), big.instances(), key))
        return run.lower(jax.random.key(0)).compile().memory_analysis().temp_size_in_bytes

    assert largest_temporary(20_000) < 12 * largest_temporary(2_000)


def test_it_passes_the_exported_contract(env):
    check_problem(env)


def test_the_defaults_for_learners_agree_with_the_closed_forms(env, instance):
    key, nodes = jax.random.key(1), jnp.array([5, 2, 9])
    state, chance = env.reset(instance), env.draw_chance(key, instance)
    picks = jnp.append(nodes, jnp.full(4, NO_PICK))
    assert Env.pick_rewards(env, instance, state, picks, chance).sum() == pytest.approx(
        float(env.pick_rewards(instance, state, picks, chance).sum()), abs=1e-4
    )
    last_day = state.replace(day=jnp.int32(3 * isinstance(env, SopConfig)))
    ours, theirs = (kind.credit(env, key, instance, last_day, nodes) for kind in (Env, type(env)))
    np.testing.assert_allclose(ours, theirs, atol=1e-4)
