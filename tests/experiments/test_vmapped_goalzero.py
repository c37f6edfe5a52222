"""Seeds, games and episodes are vmapped on an accelerator. That must change no figure."""

import functools

import jax
import pytest

from envs import Pool, play_world
from envs.support.batching import map_keys
from envs.support.validation import validate
from experiments.cli.config_files import load_config
from experiments.configs.goalzero_presets import SMOKE
from experiments.goalzero_runs.config import RunConfig
from goalzero import make_agent
from tests.experiments.accelerators import assert_vmap_equals_loop, stand_in_state

TINY = SMOKE | {"train_env.pool": 0, "train_env.num_nodes": 0, "budget.warmup_epochs": 0}
TINY |= {"low.torso.width": 16}  # with fewer units, all are off for several nodes, which then tie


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
    learner, source = make_agent(config.env, config), config.env.instances()
    if preset != "aim:paper" and agent != "ga":  # each problem's generator is compiled for one
        source = Pool.generate(jax.random.key(0), source, 4)

    def run(state, source):
        play = functools.partial(play_world, config.env, learner.policy(state.weights), source)
        return learner.step(state, source)[1] | {
            "score": map_keys(play, state.key, 2).rewards.sum()
        }

    assert_vmap_equals_loop(
        run, learner.starting_from(*stand_in_state(learner.init, source)), source
    )
