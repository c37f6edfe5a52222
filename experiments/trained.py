"""Loading what was trained. The names below are the public ones."""

from experiments.arl_runs.policies import load_arl
from experiments.goalzero_runs.policies import load_goalzero

__all__ = ["load_arl", "load_goalzero"]
