"""GoalZero on a problem that has no config file of its own: `market`, or a user's."""

from ml_collections import ConfigDict

from envs import Env
from envs.problems import PROBLEMS
from experiments.configs import goalzero_presets as shared
from experiments.configs.presets import Changes
from experiments.configs.variants import build_run

# Chosen on the validation worlds of `market`.
_TUNED = {
    "train.epochs": 100,
    "train.games": 32,
    "train.replay_games": 512,
    "high.encoder.width": 32,
    "high.encoder.layers": 1,
    "high.encoder.residual": True,
    "high.encoder.standardise": True,
    "high.latent": 32,
    "high.shaping": False,
    "high.reward_unit": 0.3,
    "high.value_weight": 100.0,
    "high.updates": 32,
    "high.batch": 64,
    "search.kind": "rehearsal",
    "search.simulations": 64,
    "search.detours": 0.25,
    "budget.target_rate": 0.2,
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


def _as_it_is(changes: Changes) -> Changes:
    """Nothing is known of the problem's size, so it trains on its own instances."""
    return {k: v for k, v in changes.items() if not k.startswith(("env.", "train_env."))}


PRESETS: dict[str, Changes] = {
    "tuned": _as_it_is(shared.TUNED | _TUNED),
    "paper": shared.PAPER,
    "paper-small": _as_it_is(shared.PAPER_SMALL),
    "smoke": _as_it_is(shared.SMOKE),
}


def get_config(
    preset: str = "tuned", agent: str = "goalzero", problem: Env = PROBLEMS["market"]
) -> ConfigDict:
    return build_run(problem, PRESETS, preset, agent)
