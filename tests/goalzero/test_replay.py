import chex
import jax
import jax.numpy as jnp
import pytest

from envs import NO_PICK, Aim, Graph
from goalzero.core.replay import Decision, Replay, recall_pick
from goalzero.core.self_play import record_game

pytestmark = pytest.mark.usefixtures("crude_compiling")

ENV = Aim(horizon=3, budget=3)


@pytest.fixture(scope="module")
def chain():
    return Graph.from_arcs(8, range(7), range(1, 8))


@pytest.fixture(scope="module")
def game(chain):
    """Seeds 0 and 6, rests a day, then seeds 5. Every arc is sure."""
    picks = jnp.array([[0, 6, NO_PICK], [NO_PICK] * 3, [5, NO_PICK, NO_PICK]])
    chance = ENV.draw_chance(jax.random.key(0), chain)

    def day(start, today):
        state, reward = ENV.end_day(chain, ENV.pick_all(chain, start, today), chance)
        return state, (start, ENV.pick_rewards(chain, start, today, chance), reward)

    states, shares, rewards = jax.lax.scan(day, ENV.reset(chain), picks)[1]
    decisions = Decision(jnp.array([7, 8, 9]), jnp.array([2, 0, 1]))
    return record_game(0.5, jnp.int32(0), states, decisions, picks, shares, rewards)


def test_what_older_seeds_bring_goes_to_the_latest_pick(game):
    assert game.picks.tolist() == [0, 6, 5]
    assert game.durations.tolist() == [2, 0, 1]
    assert game.pick_rewards.tolist() == [2, 2 + 1, 1 + 1]
    assert game.rewards.tolist() == [2 + 0.5 * 2, 1, 2]


def test_a_pick_is_recalled_in_the_state_in_which_it_was_made(chain, game):
    second, third, past_the_end = (recall_pick(ENV, chain, game, index) for index in (1, 2, 3))
    chex.assert_trees_all_equal(second.state, ENV.pick(chain, ENV.reset(chain), jnp.int32(0)))
    assert (second.node, second.subgoal, second.picks_left) == (6, 7, 1)
    assert (third.node, third.subgoal, third.state.day) == (5, 9, 2)
    assert not past_the_end.made


def test_the_ring_samples_only_the_latest_games(game):
    def sampled(replay, latest):
        keys = jax.random.split(jax.random.key(0), 100)
        return set(
            jax.vmap(lambda key: replay.sample_game(key, latest).instance_key)(keys).tolist()
        )

    def numbered(*numbers):
        return jax.vmap(lambda number: game.replace(instance_key=number))(jnp.array(numbers))

    replay = Replay.empty(game, capacity=3).add(numbered(1, 2))
    assert sampled(replay, 3) == {1, 2}
    replay = replay.add(numbered(3, 4))
    assert sampled(replay, 9) == {2, 3, 4}
    assert sampled(replay, 2) == {3, 4}
