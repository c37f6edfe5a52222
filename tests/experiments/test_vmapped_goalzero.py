"""Seeds, games and episodes are vmapped on an accelerator. That must change no figure."""

import functools

import pytest

from envs import play_world
from envs.support.batching import map_keys
from envs.support.validation import validate
from experiments.cli.config_files import load_config
from experiments.configs.goalzero_presets import SMOKE
from experiments.goalzero_runs.config import RunConfig
from goalzero import make_agent
from tests.experiments.accelerators import assert_vmap_equals_loop

TINY = SMOKE | {"train_env.pool": 0, "train_env.num_nodes": 0, "budget.warmup_epochs": 0}


@pytest.mark.parametrize(
    ("preset", "agent"),
    [
        ("aim:paper", "goalzero"),
        ("aim:tuned", "goalzero"),
        ("sop:tuned", "even-learned"),
        ("sop:smoke", "ws-option"),
        ("sop:smoke", "flat-dqn"),
        ("sop:smoke", "flat-muzero"),
        ("sop:smoke", "director"),
        ("sop:smoke", "ga"),
    ],
)
def test_an_epoch_and_its_validation(preset, agent):
    changes = {key: str(value) for key, value in TINY.items()} | {"agent": agent}
    config = validate(RunConfig, load_config(preset, changes, ["aim", "sop"]))
    learner = make_agent(config.env, config)

    def run(key, source):
        state, metrics = learner.step(learner.init(key, source), source)
        play = functools.partial(play_world, config.env, learner.policy(state.weights), source)
        return metrics | {"score": map_keys(play, key, 2).rewards.sum()}

    assert_vmap_equals_loop(run, config.env.instances())
