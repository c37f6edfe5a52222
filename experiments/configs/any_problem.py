"""The presets for a problem that has no config file of its own, such as `market` or a user's."""

import dataclasses

from ml_collections import ConfigDict

from envs import Env
from envs.problems import PROBLEMS
from experiments.configs import goalzero_presets as shared

# These were chosen on the validation worlds of `market`.
_TUNED = {
    "train.epochs": 100,
    "train.games": 32,
    "train.replay_games": 512,
    "high.encoder.width": 32,
    "high.encoder.layers": 1,
    "high.encoder.residual": True,
    "high.encoder.standardise": True,
    "high.latent": 32,
    "high.reward_unit": 0.3,
    "high.value_weight": 100.0,
    "high.updates": 32,
    "high.batch": 64,
    "search.simulations": 64,
    "low.torso.width": 32,
    "low.torso.layers": 1,
    "low.torso.pooled": True,
    "low.torso.standardise": True,
    "low.hidden": 32,
    "low.candidates": 4,
    "low.candidate_noise": 0.3,
    "low.credit_samples": 2,
    "low.level_weight": 0.3,
    "low.updates": 16,
    "low.batch": 32,
    "low.epsilon": 0.3,
    "low.final_epsilon": 0.05,
    "low.epsilon_decay": 0.995,
    "eval.validation_episodes": 256,
}


def _at_its_own_size(preset: shared.Preset) -> shared.Preset:
    """Nothing is known of the problem's size, so it trains on its own instances."""
    kept = {k: v for k, v in preset.shared.items() if not k.startswith(("env.", "train_env."))}
    return dataclasses.replace(preset, shared=kept)


PRESETS = {
    "tuned": _at_its_own_size(
        shared.TUNED.extended(_TUNED, {"ws-option": {"high.shaping": False}})
    ),
    "learned-model": shared.LEARNED_MODEL,
    "paper": shared.PAPER,
    "paper-small": _at_its_own_size(shared.PAPER_SMALL),
    "smoke": _at_its_own_size(shared.SMOKE),
}


def get_config(
    preset: str = "tuned", agent: str = "", problem: Env = PROBLEMS["market"]
) -> ConfigDict:
    # The control must have the same low level as the agent, which here is a patient one.
    if (preset, agent) == ("tuned", "even-learned"):
        agent = "even-patient"
    return shared.build_run(problem, PRESETS, preset, agent)
