import dataclasses
from types import SimpleNamespace

import numpy as np
import ogbench
import pytest

from envs import InputError
from envs.ogbench import collection, experts, simulator
from envs.ogbench.collection import collect_dataset
from envs.ogbench.dataset import read_dataset
from envs.ogbench.experts import play_episode
from envs.ogbench.tasks import TASKS

STITCH = TASKS["pointmaze-medium-stitch-v0"]


@pytest.fixture(autouse=True)
def _small_shards(monkeypatch):
    monkeypatch.setattr(collection, "_SHARD_ROWS", 2 * STITCH.rows)


def test_ogbench_loads_what_we_collect_and_the_workers_do_not_matter(tmp_path):
    one, two = (collect_dataset(STITCH, tmp_path / str(n), 5, 0, workers=n) for n in (1, 2))
    data, facts = read_dataset(one, STITCH)
    assert facts == read_dataset(two, STITCH)[1]
    assert (facts["source"], facts["episodes"], facts["rows"]) == ("collected", 5, 5 * 201)
    theirs = ogbench.load_dataset(str(one), add_info=True)
    np.testing.assert_array_equal(theirs["observations"], data.observations[~data.terminals])
    np.testing.assert_array_equal(theirs["qpos"], theirs["observations"])
    held_out, _ = read_dataset(one.with_stem(f"{one.stem}-val"), STITCH)
    assert not np.isin(held_out.observations[0], data.observations).any()
    with pytest.raises(InputError, match="holds other data"):
        collect_dataset(STITCH, one.parent, 5, seed=1, workers=1)


def test_a_collection_resumes_from_its_shards(tmp_path, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(collection, "_merge", interrupt)
        with pytest.raises(KeyboardInterrupt):
            collect_dataset(STITCH, tmp_path, 4, 0, 1)
    assert not list(tmp_path.glob("*.npz"))
    monkeypatch.setattr(collection.concurrent.futures, "ProcessPoolExecutor", None)
    assert read_dataset(collect_dataset(STITCH, tmp_path, 4, 0, 1), STITCH)[1]["episodes"] == 4
    assert not list(tmp_path.glob(".*shards"))


def test_skipping_the_points_physics_away_from_walls_changes_nothing(monkeypatch):
    task = TASKS["pointmaze-giant-navigate-v0"]
    quick = play_episode(task, 0)
    monkeypatch.setattr(experts._PointNavigator, "_may_touch_wall", lambda *_: True)
    np.testing.assert_equal(quick, play_episode(task, 0))
    assert quick["qvel"].any()  # Only a wall gives the point a velocity.


def test_the_ant_walks_four_cells_for_stitch_data_and_stays_there():
    task = TASKS["antmaze-giant-stitch-v0"]
    first, _, again = (play_episode(task, seed) for seed in (0, 1, 0))
    np.testing.assert_equal(first, again)
    maze, places = simulator.make_simulator(task).unwrapped, first["observations"][:, :2]
    distances = simulator.walking_distances(maze, maze.xy_to_ij(places[0]))
    assert {distances[maze.xy_to_ij(place)] for place in places[-50:]} == {4}


def test_an_ant_that_starts_in_the_walled_in_cell_of_the_teleport_maze_stays(monkeypatch):
    task = dataclasses.replace(TASKS["antmaze-teleport-stitch-v0"], rows=30)
    monkeypatch.setattr(simulator, "free_cells", lambda _: [(1, 7)])
    places = play_episode(task, 0)["observations"][:, :2]
    assert np.abs(places - (24, 0)).max() < 2


@pytest.mark.parametrize(("name", "share"), [("cube-single", 0.1), ("puzzle-3x3", 0.2)])
def test_noisy_data_has_ogbenchs_random_actions_and_noise(name, share, monkeypatch):
    idle = SimpleNamespace(done=False, reset=lambda *_: None, select_action=lambda *_: np.zeros(5))
    monkeypatch.setattr(experts._NoisyPlayer, "_make_oracles", lambda _: {"any": idle})
    monkeypatch.setattr(simulator, "make_simulator", lambda *_, **__: None)
    monkeypatch.setattr(simulator, "reset", lambda *_: (None, {"privileged/target_task": "any"}))
    player = experts._NoisyPlayer(TASKS[f"{name}-noisy-v0"])
    start = player.begin(seed=0)
    actions = np.array([player.act(*start) for _ in range(5000)])
    is_random = np.abs(actions[:, :3]).max(axis=1) > 0.2
    assert is_random.mean() == pytest.approx(share, abs=0.02)
    spreads = actions[~is_random].std(axis=0)
    assert spreads / spreads[0] == pytest.approx([1, 1, 1, 3, 10], rel=0.1)


@pytest.mark.parametrize(
    "name", ["cube-double-play-v0", "puzzle-3x3-play-v0", "scene-play-v0", "scene-noisy-v0"]
)
def test_the_arms_experts_move_objects_and_repeat_themselves(name):
    task = dataclasses.replace(TASKS[name], rows=100)
    first, other, again = (play_episode(task, seed) for seed in (0, 1, 0))
    assert first["observations"].shape == (100, task.observation_size)
    assert ("button_states" in first) == (task.family != "cube")
    assert np.ptp(first["observations"][:, 19:], axis=0).max() >= 1
    np.testing.assert_array_equal(first["observations"], again["observations"])
    assert not np.array_equal(first["actions"], other["actions"])
