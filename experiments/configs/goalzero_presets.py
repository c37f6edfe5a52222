"""What the presets of all problems share. Each preset lists only what it changes."""

import dataclasses
from typing import Any

from ml_collections import ConfigDict

from envs.problems import PROBLEMS
from envs.validation import unknown
from experiments.goalzero_runs.config import RunConfig

Changes = dict[str, Any]

# The algorithm of `paper`, at about a CPU minute a seed.
PAPER_SMALL: Changes = {
    "train_env.num_nodes": 100,
    "train_env.pool": 512,
    "train.epochs": 50,
    "high.encoder.width": 16,
    "high.latent": 32,
    "high.hidden": 32,
    "high.subgoal_size": 8,
    "search.simulations": 32,
    "low.torso.width": 16,
    "low.hidden": 32,
    "eval.every": 10,
}

TUNED: Changes = {}

SMOKE: Changes = {
    "env.num_nodes": 30,
    "env.horizon": 3,
    "env.budget": 6,
    "train.epochs": 4,
    "train.games": 2,
    "train.replay_games": 8,
    "high.encoder.width": 4,
    "high.encoder.layers": 0,
    "high.latent": 8,
    "high.hidden": 8,
    "high.subgoals": 4,
    "high.subgoal_size": 4,
    "high.unroll": 1,
    "high.updates": 2,
    "high.batch": 2,
    "search.simulations": 4,
    "budget.warmup_epochs": 1,
    "low.torso.width": 4,
    "low.torso.layers": 1,
    "low.hidden": 8,
    "low.updates": 2,
    "eval.every": 2,
    "eval.validation_episodes": 4,
    "eval.test_episodes": 8,
}


def build(problem: str, presets: dict[str, Changes], preset: str) -> ConfigDict:
    if preset not in presets:
        raise unknown("preset", preset, presets)
    config = ConfigDict(dataclasses.asdict(RunConfig(env=PROBLEMS[problem])))
    config.lock()
    config.update_from_flattened_dict(presets[preset])
    return config
