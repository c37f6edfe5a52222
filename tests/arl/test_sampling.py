import jax
import numpy as np
import pytest

from arl import AgentConfig, Dataset
from arl.config import GoalMix, RewardConfig
from arl.sampling import draw_rows, gather

ON_TRAJECTORY = GoalMix(current=0, trajectory=1, random=0, geometric=False)
GEOMETRIC = GoalMix(current=0, trajectory=1, random=0, geometric=True)


def numbered_rows(lengths):
    """A row's observation is its number. Also gives each row's trajectory."""
    trajectory = np.repeat(np.arange(len(lengths)), lengths)
    rows = np.arange(len(trajectory), dtype=np.float32)[:, None]
    return Dataset.on_device(rows, rows, np.diff(trajectory, append=-1) != 0), trajectory


def draw(dataset, **fields):
    config = AgentConfig(batch=50_000, **fields)
    return config, jax.device_get(draw_rows(config, dataset, jax.random.key(0)))


@pytest.mark.parametrize("mix", [ON_TRAJECTORY, GEOMETRIC])
def test_goals_and_waypoints_lie_ahead_on_their_own_trajectory(mix):
    dataset, trajectory = numbered_rows([2, 1, 40, 3, 1, 7, 100])
    mixes = dict.fromkeys(["value_goals", "low_value_goals", "actor_goals"], mix)
    _, rows = draw(dataset, value_steps=5, lookahead=30, **mixes)
    for name, later in vars(rows).items():
        if name not in ("state", "key"):
            assert (trajectory[later] == trajectory[rows.state]).all()
            assert (later > rows.state).all()
    assert set(rows.state) == set(np.flatnonzero(np.diff(trajectory, append=-1) == 0))
    np.testing.assert_array_equal(rows.high_waypoint, np.minimum(rows.state + 25, rows.actor_goal))
    np.testing.assert_array_equal(rows.lookahead, np.minimum(rows.state + 30, rows.actor_goal))
    np.testing.assert_array_equal(rows.value_next, np.minimum(rows.state + 5, rows.value_goal))


def test_goals_come_in_the_papers_proportions():
    dataset, trajectory = numbered_rows([50] * 2000)
    _, rows = draw(dataset)
    for goals, expected in (
        (rows.value_goal, [0.2, 0.5, 0.3]),
        (rows.low_goal, [0.1, 0.85, 0.05]),
        (rows.actor_goal, [0, 0.5, 0.5]),
    ):
        elsewhere, current = trajectory[goals] != trajectory[rows.state], goals == rows.state
        found = [current.mean(), (~current & ~elsewhere).mean(), elsewhere.mean()]
        np.testing.assert_allclose(found, expected, atol=0.01)
    # A goal elsewhere cuts no waypoint short.
    np.testing.assert_array_equal(rows.high_waypoint[elsewhere], rows.low_waypoint[elsewhere])


def test_later_goals_are_uniform_or_geometric():
    _, rows = draw(numbered_rows([5])[0], value_goals=ON_TRAJECTORY)
    first = rows.value_goal[rows.state == 0]
    np.testing.assert_allclose(np.bincount(first) / len(first), [0] + [0.25] * 4, atol=0.015)

    _, rows = draw(
        numbered_rows([100_000])[0], low_value_goals=GEOMETRIC, actor_goals=GEOMETRIC, discount=0.5
    )
    gaps = np.bincount(rows.actor_goal - rows.state)[:4] / 50_000
    np.testing.assert_allclose(gaps, [0, 0.5, 0.25, 0.125], atol=0.01)
    assert (rows.low_goal - rows.state).mean() == pytest.approx(25, rel=0.02)


@pytest.mark.parametrize(
    ("reward", "gaps"),
    [
        (RewardConfig(), {-2, -1, 0, 1, 2}),
        (RewardConfig(by_index=True), {0}),
        (RewardConfig(by_index=True, at_next_state=True), {0, 1}),
    ],
)
def test_success_is_relabelled_on_raw_observations(reward, gaps):
    dataset, _ = numbered_rows([30])
    config, rows = draw(dataset, reward=reward)
    scaler = dataset.scaler(standardise=True)
    batch = gather(config, lambda s, g: abs(s - g)[:, 0] < 2.5, dataset, scaler, rows)
    assert set((rows.value_goal - rows.state)[np.asarray(batch.value_success)]) == gaps


def test_jitter_moves_a_state_as_far_as_another_row_moves_within_its_trajectory():
    dataset, _ = numbered_rows([3, 3, 3])
    config, rows = draw(dataset, jitter=5)
    batch = gather(config, None, dataset, dataset.scaler(False), rows)
    assert set(np.ravel(batch.jittered_state - batch.state).tolist()) == {1, 2}


def test_in_step_units_a_slow_entry_outweighs_a_quick_one():
    steps = np.arange(4000)
    # The first entry sweeps to and fro in steps of 1, and the second flips at every step.
    columns = [np.abs(steps % 200 - 100), 50 * (-1) ** steps, np.full(4000, 7)]
    observations = np.float32(np.stack(columns, axis=1))
    dataset = Dataset.on_device(observations, observations, steps == 3999)
    scaler = dataset.scaler(True)
    slow, quick, constant = np.transpose(scaler(observations) * dataset.step_units(scaler))
    assert slow.std() == pytest.approx(1, rel=0.01)
    assert np.diff(quick).std() == pytest.approx(np.diff(slow).std(), rel=0.01)
    assert np.abs(constant).max() < 1e-5
