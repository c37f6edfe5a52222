"""GoalZero on adaptive influence maximisation."""

from ml_collections import ConfigDict

from experiments.configs import goalzero_presets as shared

_PAPER = {"low.torso.reach_hops": 8}

_TUNED = {}

PRESETS = {
    "tuned": shared.TUNED | _TUNED,
    "paper": _PAPER,
    "paper-small": _PAPER | shared.PAPER_SMALL,
    "smoke": shared.SMOKE,
}


def get_config(preset: str = "tuned") -> ConfigDict:
    return shared.build("aim", PRESETS, preset)
