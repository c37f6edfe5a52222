import json

import numpy as np
import pytest

from envs import InputError
from envs.ogbench import ant, ant_training
from envs.ogbench.ant_training import MAZE, _first_trot, _OpenFloor, on_shortest_paths
from envs.ogbench.evaluation import Evaluator
from experiments import train_ant_expert
from tests.experiments.helpers import refusal


def test_the_shipped_expert_crosses_the_giant_maze_upright():
    policy = on_shortest_paths(ant.load_weights())
    for rollout in Evaluator(MAZE, max_steps=700).validation(policy, 2):
        assert rollout.success
        assert np.abs(rollout.observations[:, 4:6]).max() < 0.4


def test_the_expert_ignores_the_position_and_acts_alike_alone_and_in_a_batch():
    weights, random = ant.load_weights(), np.random.default_rng(0)
    observations, headings = random.normal(0, 0.3, (4, 29)), random.normal(size=(4, 2))
    together = ant.ant_action(weights, observations, headings)
    observations[:, :2] += 10
    alone = [ant.ant_action(weights, *row) for row in zip(observations, headings, strict=True)]
    np.testing.assert_allclose(alone, together, atol=1e-12)


def test_training_makes_the_ant_faster(tmp_path, monkeypatch):
    monkeypatch.setattr(ant_training, "_HEADINGS", 1)
    path = tmp_path / "ant.json"
    train_ant_expert.main([f"--output={path}", "--generations=2", "--episodes=0"])
    population = np.repeat([_first_trot(), ant.load_weights(path)], 16, axis=0)
    scores = _OpenFloor().scores(population, np.random.default_rng(1))
    assert scores[-1] > scores[0] + 0.05


def test_a_bad_output_is_refused_before_training(tmp_path, capsys):
    line = refusal(train_ant_expert.main, capsys, f"--output={tmp_path}/missing/ant.json")
    assert "a folder that exists" in line


def test_weights_of_a_later_format_are_refused(tmp_path):
    path = tmp_path / "ant.json"
    path.write_text(json.dumps({"format": ant.WEIGHTS_FORMAT + 1}))
    with pytest.raises(InputError, match="later release"):
        ant.load_weights(path)
