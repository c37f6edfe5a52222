"""Turning the weights of an offline run into a policy."""

import functools
from pathlib import Path

import jax
import jax.numpy as jnp

from arl import GraphSearch, Model, PlanPolicy, Policy, Weights
from arl.agent import model_class
from arl.graph_search import WeightsWithLandmarks
from arl.option_search.agent import PlanAgent
from arl.option_search.structure import OptionStructure
from arl.sampling import Scaler
from envs.support.stored_run import StoredRun
from envs.support.user_code import origin_of
from envs.support.validation import InputError
from experiments.arl_runs.config import PlanRunConfig, RunConfig, stored_config
from experiments.runner.job import PyTree


def make_policy(
    config: RunConfig | PlanRunConfig, weights: PyTree, action_size: int
) -> Policy | GraphSearch | PlanPolicy:
    if isinstance(config, PlanRunConfig):
        return PlanPolicy(config, weights, action_size)
    policy, search = Policy(config, weights, action_size), config.graph_search
    return GraphSearch(policy, weights.landmarks, search) if search.enabled else policy


def load_arl(
    workdir: str | Path,
    seed: int | None = None,
    graph_search: bool | None = None,
    variant: type[Model] | None = None,
) -> Policy | GraphSearch:
    """The policy of one seed (by default the first) at the latest checkpoint.

    Args:
      graph_search: False leaves out the search of a run that had it.
      variant: the class that the run was trained with, if any. A workdir holds no code.
    """
    run = StoredRun(workdir)
    config, sizes = stored_config(run), run.read_header()["data"]
    if not isinstance(config, RunConfig):
        raise InputError(f"{workdir} holds a run of the agent `plan`; open it with load_plan")
    run.check_code("variant", origin_of(variant))
    run.warn_if_changed("variant", origin_of(variant))
    search = config.graph_search
    if graph_search and not search.enabled:
        raise InputError(f"{workdir} was run without graph_search.enabled, so it kept no landmarks")
    model = model_class(config, variant)(config, sizes["observation_size"], sizes["action_size"])

    def blank_weights(key: jax.Array) -> Weights:
        state = jnp.zeros(model.observation_size)
        parts = model.init(key), Scaler(state, state), variant
        if search.enabled:
            return WeightsWithLandmarks(*parts, landmarks=jnp.tile(state, (search.states, 1)))
        return Weights(*parts)

    weights = run.read_weights(jax.eval_shape(blank_weights, jax.random.key(0)))[_index(run, seed)]
    run.warn_if_unfinished()
    policy = Policy(config, weights, model.action_size)
    if graph_search is False or not search.enabled:
        return policy
    return GraphSearch(policy, weights.landmarks, search)


def load_plan(workdir: str | Path, seed: int | None = None) -> PlanPolicy:
    """The `plan` agent of one seed (by default the first) at the latest checkpoint."""
    run = StoredRun(workdir)
    config, index = stored_config(run), _index(run, seed)
    if not isinstance(config, PlanRunConfig):
        raise InputError(f"{workdir} holds a run of {config.agent}; open it with load_arl")
    action_size = run.read_header()["data"]["action_size"]
    # The networks' shapes follow from what was found in the data, which is stored with them.
    structure = OptionStructure(**run.read_states()[index]["structure"])
    new_weights = functools.partial(PlanAgent(config).new_weights, action_size=action_size)
    weights = run.read_weights(jax.eval_shape(new_weights, jax.random.key(0), structure))[index]
    run.warn_if_unfinished()
    return PlanPolicy(config, weights, action_size)


def _index(run: StoredRun, seed: int | None) -> int:
    seeds = run.read_header()["seeds"]
    if seed is not None and seed not in seeds:
        raise InputError(f"{run.path} has the seeds {seeds}, not {seed}")
    return 0 if seed is None else seeds.index(seed)
