"""GoalZero on stochastic orienteering."""

from ml_collections import ConfigDict

from experiments.configs import goalzero_presets as shared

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

_TUNED = {}

PRESETS = {
    "tuned": shared.TUNED | _TUNED,
    "paper": _PAPER,
    "paper-small": _PAPER | shared.PAPER_SMALL,
    "smoke": shared.SMOKE,
}


def get_config(preset: str = "tuned") -> ConfigDict:
    return shared.build("sop", PRESETS, preset)
