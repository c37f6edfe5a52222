"""Loading what was trained. The names below are the public ones."""

from pathlib import Path

from envs import Env
from envs.support.stored_run import StoredRun
from envs.support.user_code import origin_of
from experiments.arl_runs.loading import load_arl, load_plan
from experiments.goalzero_runs.config import RunConfig, stored_config
from goalzero import Agent, Weights
from goalzero.policies.trained import load_run

__all__ = ["load_arl", "load_goalzero", "load_plan"]


def load_goalzero(
    workdir: str | Path, problem: type[Env] | None = None, variant: type[Agent] | None = None
) -> tuple[RunConfig, list[Weights]]:
    """A run's settings, and each seed's weights of the best validation score so far.

    A workdir holds no code, so pass the classes of your own that the run was trained with.
    """
    run = StoredRun(workdir)
    config = stored_config(run, problem)
    run.check_code("variant", origin_of(variant))
    return config, load_run(run, problem, [variant] if variant else []).per_seed
