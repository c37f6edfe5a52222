import jax
import jax.numpy as jnp
import numpy as np
import pytest

from envs import NO_PICK, CityMap, Sop, SopConfig, play


@pytest.fixture
def rectangle():
    """Sides 0.8 and 0.6, once the diagonal is the unit."""
    corners = jnp.array([[0.0, 0], [4, 0], [4, 3], [0, 3]])
    return CityMap.from_positions(corners, jnp.array([9, 1.0, 0.7, 0.32]), neighbours=2)


def rewards_of(env, city_map, days, step=0.0):
    picks = jnp.array([day + [NO_PICK] * (3 - len(day)) for day in days])
    chance = jnp.full((env.horizon, 4), step)
    episode = play(env, lambda key, _, state: picks[state.day], city_map, chance, jax.random.key(0))
    return episode.rewards.tolist()


def test_a_day_pays_profit_less_crowding_and_length(rectangle):
    rewards = rewards_of(Sop(horizon=2, budget=3), rectangle, [[1, 2, 3], []])
    assert rewards == pytest.approx([2.02 - 0.1 * 2**2 - 5 * (2.2 - 1.5), 0], abs=1e-5)


def test_the_last_day_ends_at_the_depot_even_without_picks(rectangle):
    rewards = rewards_of(Sop(horizon=2, budget=3, limit=0.9), rectangle, [[2], []])
    assert rewards == pytest.approx([0.7 - 5 * 0.1, -5 * 0.1], abs=1e-5)


def test_a_route_goes_on_from_where_it_stood_and_profits_drift_to_a_floor(rectangle):
    env = Sop(horizon=4, budget=3, limit=0.8)
    rewards = rewards_of(env, rectangle, [[1], [2], [3], []], step=-0.05)
    assert rewards == pytest.approx([1, 0.65, 0.3, 0], abs=1e-5)


def test_the_depot_and_visited_cities_stay_at_zero(rectangle):
    env = Sop()
    state = env.pick(rectangle, env.reset(rectangle), jnp.int32(1))
    state, _ = env.end_day(rectangle, state, jnp.full((10, 4), 0.05))
    assert state.profits.tolist() == pytest.approx([0, 0, 0.75, 0.37])
    assert env.legal(rectangle, state).tolist() == [False, False, True, True]


def test_generated_maps_are_in_units_of_their_diameter():
    city_map = SopConfig(num_nodes=300).instances().draw(jax.random.key(0))
    distances = np.linalg.norm(city_map.positions[:, None] - city_map.positions, axis=-1)
    assert distances.max() == pytest.approx(1)
    np.testing.assert_array_equal(city_map.neighbours, distances.argsort()[:, 1:9])
    assert 0.5 <= city_map.profits[1:].min() < city_map.profits.max() <= 1


def test_the_papers_13_5_at_20_days_is_beyond_a_player_who_knows_the_future():
    env = SopConfig(horizon=20, budget=10)

    def ten_best_peaks(key):
        profit_key, chance_key = jax.random.split(key)
        city_map = env.instances().draw(profit_key)
        chance = env.draw_chance(chance_key, city_map)

        def idle(state, _):
            return env.end_day(city_map, state, chance)[0], state.profits

        profits = jax.lax.scan(idle, env.reset(city_map), length=env.horizon)[1]
        return jax.lax.top_k(profits.max(axis=0), env.budget)[0].sum()

    bounds = jax.lax.map(ten_best_peaks, jax.random.split(jax.random.key(0), 50))
    assert 11.9 < bounds.mean() < 12.2


def test_the_fixed_rule_puts_each_pick_where_it_lengthens_the_route_least(rectangle):
    env = Sop(horizon=2, budget=3, limit=9)
    state = env.reset(rectangle)
    assert env.fixed_picks(rectangle, state, jnp.int32(2)).tolist() == [1, 2, NO_PICK]
    # City 2 is now picked first, and city 1 is put on the way there.
    far_is_best = state.replace(profits=jnp.array([0, 0.32, 1.0, 0.1]))
    assert env.fixed_picks(rectangle, far_is_best, jnp.int32(2)).tolist() == [1, 2, NO_PICK]
