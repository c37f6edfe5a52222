"""GoalZero on a problem that has no config file of its own: `market`, or a user's."""

from ml_collections import ConfigDict

from envs import Env
from envs.problems import PROBLEMS
from experiments.configs import goalzero_presets as shared
from experiments.configs.presets import Changes
from experiments.configs.variants import build_run

# Chosen on the validation worlds of `market`.
_TUNED = {
    "train.epochs": 160,
    "train.games": 32,
    "train.replay_games": 2048,
    "high.encoder.width": 16,
    "high.latent": 32,
    "high.shaping": False,
    "high.reward_unit": 0.3,
    "high.unroll": 1,
    "high.td_steps": 1,
    "high.updates": 32,
    "search.simulations": 8,
    "search.detours": 0.3,
    "search.value_nats": 30.0,
    "budget.prior": "linear",
    "budget.span": 3.5,
    "budget.max_shift": 0.0,
    "low.torso.width": 16,
    "low.torso.layers": 1,
    "low.torso.two_way": True,
    "low.hidden": 32,
    "low.candidates": 8,
    "low.level_weight": 0.3,
    "low.updates": 16,
    "eval.validation_episodes": 256,
}


def _as_it_is(changes: Changes) -> Changes:
    """Nothing is known of the problem's size, so it trains on its own instances."""
    return {k: v for k, v in changes.items() if not k.startswith(("env.", "train_env."))}


PRESETS: dict[str, Changes] = {
    "tuned": _as_it_is(shared.TUNED | _TUNED),
    "paper": {},
    "paper-small": _as_it_is(shared.PAPER_SMALL),
    "smoke": _as_it_is(shared.SMOKE),
}


def get_config(
    preset: str = "tuned", agent: str = "goalzero", problem: Env = PROBLEMS["market"]
) -> ConfigDict:
    return build_run(problem, PRESETS, preset, agent)
