import dataclasses

import numpy as np
import pytest

from envs import InputError
from envs.ogbench.dataset import read_dataset
from envs.ogbench.tasks import TASKS

MAZE = TASKS["pointmaze-medium-navigate-v0"]
GOOD = {
    "observations": np.zeros((6, 2)),
    "actions": np.zeros((6, 2)),
    "terminals": np.array([0, 0, 1, 0, 0, 1]),
}


def test_a_users_own_file_is_called_own(tmp_path):
    np.savez_compressed(tmp_path / f"{MAZE.name}.npz", **GOOD)
    data, facts = read_dataset(tmp_path / f"{MAZE.name}.npz", MAZE)
    assert (facts["source"], facts["episodes"]) == ("own", 2)
    assert (data.observations.dtype, data.terminals.dtype) == (np.float32, bool)


def test_a_noisy_file_of_the_official_name_and_size_is_called_official(tmp_path):
    task = dataclasses.replace(TASKS["cube-double-noisy-v0"], episodes=2, rows=3)
    arm = {"observations": np.zeros((6, 37)), "actions": np.zeros((6, 5))}
    for name, source in (("cube-double-noisy-v0", "official"), ("cube-double-play-v0", "own")):
        np.savez_compressed(tmp_path / f"{name}.npz", **GOOD | arm)
        assert read_dataset(tmp_path / f"{name}.npz", task)[1]["source"] == source


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"actions": None}, "has no 'actions'; save"),
        ({"actions": np.zeros((5, 2))}, r"actions \(5, 2\).*save them as"),
        ({"observations": np.zeros(6)}, "save them as"),
        ({"observations": np.where(np.eye(6, 2, -4), np.nan, 0)}, "NaN .* row 4; drop"),
        ({"observations": np.full((6, 2), None)}, "cannot be read"),
        ({"observations": np.full((6, 2), "1")}, "save it as numbers"),
        ({"terminals": np.zeros(6)}, "set terminals to 1"),
        ({"actions": np.full((6, 2), -3)}, "actions reach 3; scale"),
        ({"observations": np.zeros((6, 29))}, "sizes .*set --config.task"),
        ({"observations": np.full((6, 2), 50)}, "through the walls"),
        ({"goalzero_arl_recipe": '{"format": 1, "task": "other"}'}, "collected for other"),
        ({"goalzero_arl_recipe": '{"format": 2}'}, "later release; upgrade"),
    ],
)
def test_a_bad_dataset_gets_its_cause_and_what_to_do(tmp_path, changes, cause):
    np.savez(tmp_path / "a.npz", **{k: v for k, v in (GOOD | changes).items() if v is not None})
    with pytest.raises(InputError, match=cause):
        read_dataset(tmp_path / "a.npz", MAZE)


def test_a_missing_or_cut_file(tmp_path):
    path = tmp_path / "a.npz"
    with pytest.raises(InputError, match="does not exist"):
        read_dataset(path, MAZE)
    np.savez(path, **GOOD)
    path.write_bytes(path.read_bytes()[:-40])
    with pytest.raises(InputError, match=r"cut short.*remove it"):
        read_dataset(path, MAZE)


def test_episodes_end_at_timeouts_too_and_runs_of_terminals_need_them(tmp_path):
    path, rows = tmp_path / "d4rl.npz", np.arange(12)
    arrays = {"observations": np.ones((12, 2)), "actions": np.zeros((12, 1))}
    np.savez(path, **arrays, terminals=np.isin(rows, (5, 6, 7)), timeouts=rows == 2)
    assert np.flatnonzero(read_dataset(path, None)[0].terminals).tolist() == [2, 5, 6, 7, 11]
    np.savez(path, **arrays, terminals=np.isin(rows, (5, 6, 7, 11)))
    with pytest.raises(InputError, match="from row 5, so it seems to mark goals"):
        read_dataset(path, None)
