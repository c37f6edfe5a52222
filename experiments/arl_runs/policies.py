"""Trained policies, from their workdirs."""

import dataclasses
from pathlib import Path

import jax
import numpy as np

from arl import Dataset, OfflineAgent, Policy
from envs.validation import InputError
from experiments.arl_runs.config import KIND, RunConfig
from experiments.runner.workdir import Workdir


def load_arl(
    workdir: str | Path, seed: int | None = None, graph_search: bool | None = None
) -> Policy:
    """The policy of one seed (by default the first) at the latest checkpoint.

    Args:
      graph_search: False turns off the search of a run that had it.
    """
    folder = Workdir(Path(workdir).expanduser())
    config, header = folder.read_config(KIND, RunConfig), folder.read_header()
    seeds, action_size = header["seeds"], header["data"]["action_size"]
    if seed is not None and seed not in seeds:
        raise InputError(f"{workdir} has the seeds {seeds}, not {seed}")
    if graph_search and not config.graph_search.enabled:
        raise InputError(f"{workdir} was run without graph_search.enabled, so it kept no landmarks")
    observations = np.zeros((2, header["data"]["observation_size"]), np.float32)
    dataset = Dataset.on_device(observations, np.zeros((2, action_size)), np.array([0, 1]))
    like = jax.eval_shape(OfflineAgent(config).init, jax.random.key(0), dataset).weights
    weights = folder.read_weights(like)[0 if seed is None else seeds.index(seed)]
    if graph_search is not None:
        search = dataclasses.replace(config.graph_search, enabled=graph_search)
        config = dataclasses.replace(config, graph_search=search)
    return Policy(config, weights, action_size)
