"""The presets for stochastic orienteering."""

from ml_collections import ConfigDict

from envs import Env
from envs.problems import PROBLEMS
from experiments.configs import goalzero_presets as shared

# Where the paper's Tables 4 and 5 differ from AIM's, and where the authors' code does.
_PAPER = {
    "train.games": 24,
    "high.hidden": 128,
    "high.errors": "raw",
    "geometry.min_margin": 0.01,
    "search.simulations": 250,
    "search.c_init": 1.5,
    "search.dirichlet_alpha": 0.2,
    "search.dirichlet_fraction": 0.2,
    "search.temperature": 1.5,
    "search.final_temperature": 0.5,
    "budget.share": "first",
    "budget.entropy": 0.02,
    "low.hidden": 128,
    "low.optimiser.learning_rate": 5e-4,
}
_NOT_RESIZED = {key: value for key, value in _PAPER.items() if key not in shared.PAPER_SMALL.shared}

_TUNED = {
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
    "low.sees_budget": True,
    "low.level_weight": 0.1,
}
_ROLLOUTS = shared.NEAR_A_SCHEDULE | {
    "high.differ_in": "opening",
    "high.subgoals": 8,
    "search.simulations": 8,  # A day's reward involves no chance, so one for each plan is enough.
    "high.encoder.width": 16,
    "high.encoder.pooled": True,
    "high.encoder.standardise": True,
    "high.updates": 32,
}
_TUNED_BY_AGENT = dict.fromkeys(("rollout-search", "budget-schedule"), _ROLLOUTS)

PRESETS = {
    "tuned": shared.TUNED.extended(_TUNED, _TUNED_BY_AGENT, agent="budget-schedule"),
    "paper": shared.PAPER.extended(_PAPER),
    "paper-small": shared.PAPER_SMALL.extended(_NOT_RESIZED),
    "smoke": shared.SMOKE,
}
RELEASED = {"low.learned": False}


def get_config(
    preset: str = "tuned", agent: str = "", problem: Env = PROBLEMS["sop"]
) -> ConfigDict:
    return shared.build_run(problem, PRESETS, preset, agent, RELEASED)
