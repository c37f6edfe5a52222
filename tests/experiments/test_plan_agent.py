"""`arl-train --config=arl:plan`, end to end on the manual's example."""

import re

import numpy as np
import pytest

from envs.ogbench.evaluation import Evaluator
from envs.ogbench.users_env import UsersEnv
from experiments import train_arl
from tests.arl.option_search.worlds import lamps
from tests.experiments.helpers import ROOT, metrics, refusal, summary

LAMPS = ROOT / "docs/examples/lamps.py"
TINY = ("--config=arl:plan-smoke", "--config.eval.max_steps=30", "--seeds=0,1", "--devices=1")


@pytest.fixture(scope="module")
def dataset(tmp_path_factory):
    path = tmp_path_factory.mktemp("lamps") / "lamps.npz"
    np.savez(path, **lamps.play(episodes=4))
    return f"--dataset={path}"


@pytest.fixture(scope="module")
def workdir(tmp_path_factory, dataset, _always_crude):
    path = tmp_path_factory.mktemp("plan") / "run"
    train_arl.main([*TINY, f"--env={LAMPS}", dataset, f"--workdir={path}"])
    return path


def test_a_run_scores_diagnoses_and_draws(workdir):
    result = summary(workdir)
    for score, failures in zip(result["score"]["per_seed"], result["failures"], strict=True):
        assert score + sum(failures.values()) == pytest.approx(100)
    assert result["decision_seconds"][0]["longest"] > 0
    assert {path.stem for path in workdir.glob("*.png")} == {"curve", "plans", "goals"}


def test_a_noisy_sensor_is_found_in_the_data_and_recorded(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(train_arl, "_draw_plans", lambda *_: None)
    np.savez(tmp_path / "lamps.npz", **lamps.play())
    run = (*TINY, f"--env={LAMPS}", f"--dataset={tmp_path / 'lamps.npz'}")
    changes = ("--config.sensor_noise=0.02", "--config.eval.validation_episodes=0")
    train_arl.main([*run, *changes, f"--workdir={tmp_path / 'run'}"])
    listed = capsys.readouterr().err
    assert "of 7 kinds, which move 7 objects" in listed
    assert float(re.search(r" 8=([\d.]+)", listed)[1]) == pytest.approx(0.01, rel=0.25)
    assert summary(tmp_path / "run")["data"]["sensor_noise"][8] == pytest.approx(0.01, rel=0.05)


def test_a_noisy_sensor_blurs_observations_and_goals_alike_in_every_run():
    env = UsersEnv(str(LAMPS), limited=True)
    env.check(observation_size=9, action_size=2)

    def episodes(noise):
        evaluator = Evaluator(env, 50, noise)
        rollouts = evaluator.validation(lambda _: lambda rows: np.zeros((len(rows), 2)), 4)
        return np.array([[own.goal, *own.observations] for own in rollouts])

    noise = [0.0] + [0.1] * 8
    errors = episodes(noise) - episodes(None)
    assert errors.std(axis=(0, 1)) == pytest.approx(noise, rel=0.2, abs=1e-6)
    assert (errors[:, 0, 1:] != 0).all()
    np.testing.assert_array_equal(episodes(noise), episodes(noise))


def test_init_from_needs_the_same_options(workdir, dataset, tmp_path, capsys):
    run = (*TINY, f"--env={LAMPS}", f"--init_from={workdir}", f"--workdir={tmp_path / 'run'}")
    play = lamps.play(episodes=4)
    np.savez(tmp_path / "moved.npz", **play | {"observations": play["observations"] + 1})
    line = refusal(train_arl.main, capsys, *run, f"--dataset={tmp_path / 'moved.npz'}")
    assert "a run on the same data" in line
    train_arl.main([*run, dataset])
    started, source = (metrics(path)[-1]["loss/effects"] for path in (tmp_path / "run", workdir))
    assert started < source


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--config=arl:plan --config.task=none", "needs a success rule"),
        ("--config=arl:cpu --config.task=none --config.agent=plan", "only go together"),
        ("--config=arl:plan --config.task=none --config.agent=arli", "only go together"),
    ],
)
def test_a_wrong_request_is_one_line(dataset, tmp_path, capsys, arguments, message):
    workdir = f"--workdir={tmp_path / 'run'}"
    assert message in refusal(train_arl.main, capsys, *arguments.split(), dataset, workdir)
    assert not (tmp_path / "run").exists()
