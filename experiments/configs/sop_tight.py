"""The presets for stochastic orienteering with a daily limit of 0.3, at which routing matters."""

from ml_collections import ConfigDict

from envs import Env
from envs.problems import PROBLEMS
from experiments.configs import sop
from experiments.configs.goalzero_presets import build_run

# Where a day ends decides what the next can reach, so the low level looks around and ahead.
_TUNED = {
    "train.epochs": 200,
    "budget.span": 2.0,
    "low.torso.width": 16,
    "low.torso.layers": 1,
    "low.night_discount": 0.6,
    "low.updates": 24,
}

PRESETS = sop.PRESETS | {"tuned": sop.PRESETS["tuned"].extended(_TUNED)}


def get_config(
    preset: str = "tuned", agent: str = "", problem: Env = PROBLEMS["sop-tight"]
) -> ConfigDict:
    return build_run(problem, PRESETS, preset, agent, sop.RELEASED)
