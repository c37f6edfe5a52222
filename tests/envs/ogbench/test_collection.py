import dataclasses

import numpy as np
import ogbench
import pytest

from envs import InputError
from envs.ogbench import collection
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


@pytest.mark.parametrize("name", ["cube-double-play-v0", "puzzle-3x3-play-v0", "scene-play-v0"])
def test_the_arms_experts_move_objects_and_repeat_themselves(name):
    task = dataclasses.replace(TASKS[name], rows=150)
    first, other, again = (play_episode(task, seed) for seed in (0, 1, 0))
    assert first["observations"].shape == (150, task.observation_size)
    assert ("button_states" in first) == (task.family != "cube")
    assert np.ptp(first["observations"][:, 19:], axis=0).max() >= 1
    np.testing.assert_array_equal(first["observations"], again["observations"])
    assert not np.array_equal(first["actions"], other["actions"])
