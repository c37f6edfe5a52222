"""Loading what was trained. The names below are the public ones."""

import dataclasses
from pathlib import Path

import jax
import numpy as np

from arl import Dataset, Model, OfflineAgent, Policy
from envs import Env
from envs.support.stored_run import StoredRun
from envs.support.user_code import origin_of
from envs.support.validation import InputError
from experiments.arl_runs import config as offline
from experiments.goalzero_runs.config import RunConfig, stored_config
from goalzero import GoalZero, Weights
from goalzero.policies.trained import load_run

__all__ = ["load_arl", "load_goalzero"]


def load_goalzero(
    workdir: str | Path, problem: type[Env] | None = None, variant: type[GoalZero] | None = None
) -> tuple[RunConfig, list[Weights]]:
    """A run's settings, and each seed's weights of the best validation score so far.

    A workdir holds no code, so pass the classes of your own that the run was trained with.
    """
    run = StoredRun(workdir)
    config = stored_config(run, problem)
    run.check_code("variant", origin_of(variant))
    return config, load_run(run, problem, [variant] if variant else []).per_seed


def load_arl(
    workdir: str | Path,
    seed: int | None = None,
    graph_search: bool | None = None,
    variant: type[Model] | None = None,
) -> Policy:
    """The policy of one seed (by default the first) at the latest checkpoint.

    Args:
      graph_search: False turns off the search of a run that had it.
      variant: the class that the run was trained with, if any. A workdir holds no code.
    """
    folder = StoredRun(workdir)
    config, header = folder.read_config(offline.KIND, offline.RunConfig), folder.read_header()
    folder.check_code("variant", origin_of(variant))
    seeds, action_size = header["seeds"], header["data"]["action_size"]
    if seed is not None and seed not in seeds:
        raise InputError(f"{workdir} has the seeds {seeds}, not {seed}")
    if graph_search and not config.graph_search.enabled:
        raise InputError(f"{workdir} was run without graph_search.enabled, so it kept no landmarks")
    observations = np.zeros((2, header["data"]["observation_size"]), np.float32)
    dataset = Dataset.on_device(observations, np.zeros((2, action_size)), np.array([0, 1]))
    like = jax.eval_shape(
        OfflineAgent(config, model=variant).init, jax.random.key(0), dataset
    ).weights
    weights = folder.read_weights(like)[0 if seed is None else seeds.index(seed)]
    folder.warn_if_unfinished()
    if graph_search is not None:
        search = dataclasses.replace(config.graph_search, enabled=graph_search)
        config = dataclasses.replace(config, graph_search=search)
    return Policy(config, weights, action_size)
