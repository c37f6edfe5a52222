"""Opening the workdir of an offline run."""

import dataclasses
import functools
from pathlib import Path

import jax
import numpy as np

from arl import Dataset, Model, OfflineAgent, PlanPolicy, Policy
from arl.option_search.agent import PlanAgent
from arl.option_search.structure import OptionStructure
from envs.support.stored_run import StoredRun
from envs.support.user_code import origin_of
from envs.support.validation import InputError
from experiments.arl_runs.config import PlanRunConfig, RunConfig, stored_config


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
    config, header = stored_config(folder), folder.read_header()
    if not isinstance(config, RunConfig):
        raise InputError(f"{workdir} holds a run of the agent `plan`; open it with load_plan")
    folder.check_code("variant", origin_of(variant))
    index, action_size = _index_of(folder, seed), header["data"]["action_size"]
    if graph_search and not config.graph_search.enabled:
        raise InputError(f"{workdir} was run without graph_search.enabled, so it kept no landmarks")
    observations = np.zeros((2, header["data"]["observation_size"]), np.float32)
    dataset = Dataset.on_device(observations, np.zeros((2, action_size)), np.array([0, 1]))
    like = jax.eval_shape(
        OfflineAgent(config, model=variant).init, jax.random.key(0), dataset
    ).weights
    weights = folder.read_weights(like)[index]
    folder.warn_if_unfinished()
    if graph_search is not None:
        search = dataclasses.replace(config.graph_search, enabled=graph_search)
        config = dataclasses.replace(config, graph_search=search)
    return Policy(config, weights, action_size)


def load_plan(workdir: str | Path, seed: int | None = None) -> PlanPolicy:
    """The `plan` agent of one seed (by default the first) at the latest checkpoint."""
    folder = StoredRun(workdir)
    config, index = stored_config(folder), _index_of(folder, seed)
    if not isinstance(config, PlanRunConfig):
        raise InputError(f"{workdir} holds a run of {config.agent}; open it with load_arl")
    action_size = folder.read_header()["data"]["action_size"]
    # The networks' shapes follow from what was found in the data, which is stored with them.
    structure = OptionStructure(**folder.read_states()[index]["repertoire"])
    new_weights = functools.partial(PlanAgent(config).new_weights, action_size=action_size)
    weights = folder.read_weights(jax.eval_shape(new_weights, jax.random.key(0), structure))[index]
    folder.warn_if_unfinished()
    return PlanPolicy(config, weights, action_size)


def _index_of(run: StoredRun, seed: int | None) -> int:
    seeds = run.read_header()["seeds"]
    if seed is not None and seed not in seeds:
        raise InputError(f"{run.path} has the seeds {seeds}, not {seed}")
    return 0 if seed is None else seeds.index(seed)
