"""Workdirs that the releases wrote. The `-actions.npy` files hold what each release played."""

import shutil

import numpy as np
import pytest

from envs import InputError
from experiments import train_arl
from experiments.trained import load_arl, load_plan
from tests.arl.option_search.worlds import lamps
from tests.experiments.helpers import FIXTURES, ROOT, metrics, summary

SMOKE = [
    "--config=arl:smoke",
    "--config.task=pointmaze-medium-stitch-v0",
    "--devices=1",
    f"--data_dir={FIXTURES}",
]
GRAPH_SEARCH = (
    "agent=hiql1vr graph_search.enabled=true graph_search.states=12 graph_search.edge_length=5 "
    "graph_search.reach=5 discount=0.9 value_scale=3 standardise=true learning_rate=0.01 "
    "target_rate=0.1 train.updates=40 eval.every=100 eval.max_steps=5"
)


@pytest.fixture(autouse=True)
def _no_pictures(monkeypatch):
    """Other tests draw these, which takes longer than a run."""
    monkeypatch.setattr(train_arl, "_draw_maze", lambda *_: None)
    monkeypatch.setattr(train_arl, "_draw_plans", lambda *_: None)


def test_a_workdir_and_a_dataset_of_format_1_play_and_resume(tmp_path, capsys):
    workdir = shutil.copytree(FIXTURES / "arl-1", tmp_path / "run")
    recorded = np.load(FIXTURES / "arl-1-actions.npy")
    np.testing.assert_allclose(load_arl(workdir, seed=1).act([0, 0], [4, 8]), recorded, rtol=1e-4)
    assert "is unfinished" in capsys.readouterr().err
    train_arl.main([*SMOKE, "--seeds=0,1", f"--workdir={workdir}"])
    assert "warning" not in capsys.readouterr().err
    assert [record["epoch"] for record in metrics(workdir)] == [0, 0, 1, 1, 2, 2]
    assert summary(workdir)["data"]["source"] == "collected"
    assert not np.allclose(load_arl(workdir, seed=1).act([0, 0], [4, 8]), recorded, rtol=1e-4)


def test_a_workdir_of_format_2_with_graph_search_plays_and_resumes(tmp_path):
    workdir = shutil.copytree(FIXTURES / "arl-graph-2", tmp_path / "run")
    observations, goal = np.linspace([0, 0], [16, 12], 60), np.array([4.0, 20])
    searched, alone = np.load(FIXTURES / "arl-graph-2-actions.npy")
    for policy, recorded in ((load_arl(workdir), searched), (load_arl(workdir, 0, False), alone)):
        played = list(map(policy.pursue(goal), observations))
        np.testing.assert_allclose(played, recorded, atol=1e-4 * abs(recorded).max())
    assert abs(searched - alone).max() > 0.1 * abs(alone).max()

    landmarks = load_arl(workdir).landmarks
    changes = [f"--config.{change}" for change in GRAPH_SEARCH.split()]
    train_arl.main([*SMOKE, *changes, "--config.train.epochs=16", f"--workdir={workdir}"])
    # The release itself logged this loss, when it went on from the same checkpoint.
    assert metrics(workdir)[-1]["loss/high_value"] == pytest.approx(0.093275, rel=2e-3)
    np.testing.assert_array_equal(load_arl(workdir).landmarks, landmarks)
    assert "score_without_graph_search" in summary(workdir)


def test_a_run_without_graph_search_has_no_landmarks():
    assert not hasattr(load_arl(FIXTURES / "arl-1").weights, "landmarks")
    with pytest.raises(InputError, match="kept no landmarks"):
        load_arl(FIXTURES / "arl-1", graph_search=True)


def test_a_workdir_of_plan_in_format_2_plays_and_resumes(tmp_path):
    workdir = shutil.copytree(FIXTURES / "arl-plan-2", tmp_path / "run")
    action = load_plan(workdir, seed=1).pursue(np.ones(9))(np.zeros(9))
    np.testing.assert_allclose(action, np.load(FIXTURES / "arl-plan-2-actions.npy"), rtol=1e-4)
    np.savez(tmp_path / "lamps.npz", **lamps.play(episodes=4))
    run = ["--config=arl:plan-smoke", "--config.eval.max_steps=30", "--seeds=0,1", "--devices=1"]
    run += [f"--env={ROOT / 'docs/examples/lamps.py'}", f"--dataset={tmp_path / 'lamps.npz'}"]
    train_arl.main([*run, "--config.train.epochs=3", f"--workdir={workdir}"])
    assert [record["epoch"] for record in metrics(workdir)] == [0, 0, 1, 1, 2, 2, 3, 3]


def test_each_loader_names_the_other():
    with pytest.raises(InputError, match="open it with load_plan"):
        load_arl(FIXTURES / "arl-plan-2")
    with pytest.raises(InputError, match="open it with load_arl"):
        load_plan(FIXTURES / "arl-1")
