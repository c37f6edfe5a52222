"""Seeds, games and episodes are vmapped on an accelerator. That must change no figure."""

import functools

import chex
import jax
import pytest

from envs import AimConfig, Pool, SopConfig, play_world
from envs.support.batching import batching, map_keys
from envs.support.validation import validate
from experiments.cli.config_files import load_config
from experiments.configs.goalzero_presets import SMOKE
from experiments.goalzero_runs.config import RunConfig
from goalzero import make_agent
from tests.experiments.accelerators import (
    assert_vmap_equals_loop,
    lowered_for_accelerators,
    stand_in_state,
)

pytestmark = pytest.mark.usefixtures("unique_programs")

TINY = SMOKE | {"train_env.pool": 0, "train_env.num_nodes": 0, "budget.warmup_epochs": 0}
TINY |= {"low.torso.width": 16}  # with fewer units, all are off for several nodes, which then tie


@pytest.mark.parametrize(
    ("preset", "agent"),
    [
        ("aim:paper", "goalzero"),
        ("aim:tuned", "even-learned"),
        ("sop:tuned", "goalzero"),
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
    # A generator would be compiled again for each of its uses, so it has a test of its own.
    source = Pool.generate(jax.random.key(0), config.env.instances(), 4)
    learner = make_agent(config.env, config)

    def run(state, source):
        play = functools.partial(play_world, config.env, learner.policy(state.weights), source)
        return learner.step(state, source)[1] | {
            "score": map_keys(play, state.key, 2).rewards.sum()
        }

    assert_vmap_equals_loop(
        run, learner.starting_from(*stand_in_state(learner.init, source)), source
    )


@pytest.mark.parametrize(
    "env", [AimConfig(num_nodes=30, generator="mixed"), SopConfig(num_nodes=30)]
)
def test_a_batch_of_generated_instances(env):
    jitted, drawn = jax.jit(lambda key: map_keys(env.instances().draw, key, 2)), []
    for mode in ("loop", "vmap"):
        with batching(mode):
            drawn.append(jitted(jax.random.key(0)))
            lowered_for_accelerators(jitted, jax.random.key(0))
    chex.assert_trees_all_close(*drawn, rtol=1e-5)
