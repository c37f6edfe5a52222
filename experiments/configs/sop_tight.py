"""GoalZero on stochastic orienteering with a daily limit of 0.3, at which routing matters."""

from ml_collections import ConfigDict

from experiments.configs import goalzero_presets as shared
from experiments.configs.sop import PRESETS


def get_config(preset: str = "tuned") -> ConfigDict:
    return shared.build("sop-tight", PRESETS, preset)
