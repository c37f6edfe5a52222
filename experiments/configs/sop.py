"""GoalZero on stochastic orienteering."""

from ml_collections import ConfigDict

from envs import Env
from envs.problems import PROBLEMS
from experiments.configs import goalzero_presets as shared
from experiments.configs.variants import ByAgent, build_run

_PAPER = {
    "train.games": 24,
    "high.hidden": 128,
    "geometry.min_margin": 0.01,
    "search.simulations": 250,
    "search.c_init": 1.5,
    "search.dirichlet_alpha": 0.2,
    "search.dirichlet_fraction": 0.2,
    "search.temperature": 1.5,
    "search.final_temperature": 0.5,
    "budget.entropy": 0.02,
    "low.hidden": 128,
    "low.optimiser.learning_rate": 5e-4,
}

TUNED = shared.TUNED | {
    "train.epochs": 240,
    "train.games": 8,
    "high.reward_unit": 0.02,
    "search.value_nats": 10.0,
    "budget.span": 4.0,
    "low.torso.width": 32,
    "low.torso.layers": 0,
    "low.hidden": 32,
    "low.candidates": 4,
    "low.candidate_noise": 0.05,
    "low.look_ahead": True,
    "low.level_weight": 0.1,
}

PRESETS = {
    "tuned": TUNED,
    "paper": _PAPER | shared.PAPER,
    "paper-small": _PAPER | shared.PAPER_SMALL,
    "smoke": shared.SMOKE,
}

# The day's reward involves no chance, so one night a plan is enough.
_PACED = shared.PACED | {
    "rehearsal.differ_in": "opening",
    "rehearsal.subgoals": 8,
    "search.simulations": 8,
    "high.encoder.width": 16,
    "high.encoder.pooled": True,
    "high.encoder.standardise": True,
    "high.updates": 32,
}
_AS_ITS_CODE = {"budget.share": "first", "high.errors": "raw"}
BY_AGENT: ByAgent = {
    ("goalzero", "paper"): _AS_ITS_CODE,
    ("goalzero", "paper-small"): _AS_ITS_CODE,
    ("goalzero", "tuned"): _PACED,
}
RELEASED = {"low.learned": False}


def get_config(
    preset: str = "tuned", agent: str = "goalzero", problem: Env = PROBLEMS["sop"]
) -> ConfigDict:
    return build_run(problem, PRESETS, preset, agent, by_agent=BY_AGENT, released=RELEASED)
