"""An offline run, as the runner's job."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import jax
import numpy as np
from jax import Array

from arl import Dataset, Model, OfflineAgent
from arl.agent import TrainState, model_class
from arl.graph_search import add_landmarks
from arl.option_search.agent import PlanAgent, PlanState, PlanWeights
from arl.option_search.description import describe
from arl.option_search.discovery import discover
from arl.rest_to_rest.rests import with_rests
from arl.sampling import SuccessRule
from envs.ogbench.dataset import Transitions, read_dataset
from envs.ogbench.evaluation import Evaluator
from envs.ogbench.sensor import with_noise
from envs.ogbench.success import reached
from envs.ogbench.users_env import UsersEnv
from envs.support.batching import plain_key
from envs.support.progress import note
from envs.support.user_code import origin_of
from envs.support.validation import InputError, Json
from experiments.arl_runs.config import KIND, PlanRunConfig, RunConfig, stored_config
from experiments.arl_runs.loading import make_policy
from experiments.arl_runs.scoring import score_on_test, success_rate
from experiments.runner.job import Job, PyTree

_LANDMARK_STREAM = 2  # The agent's own keys are the streams 0 and 1 of a seed.


def make_job(
    config: RunConfig | PlanRunConfig,
    dataset_path: Path,
    users_env: UsersEnv | None = None,
    variant: type[Model] | None = None,
) -> Job:
    task, rule = config.ogbench_task, users_env.reached if users_env else None
    data, provenance = read_dataset(dataset_path, task)
    if isinstance(config, PlanRunConfig) and config.sensor_noise:
        data, deviations = with_noise(data, config.sensor_noise)
        provenance["sensor_noise"] = [float(f"{own:.4g}") for own in deviations]
    if task:
        radius = config.reward.maze_radius if isinstance(config, RunConfig) else 0.0
        rule = functools.partial(reached, task.family, maze_radius=radius)
    if users_env:
        users_env.check(provenance["observation_size"], provenance["action_size"])
    if isinstance(config, RunConfig):
        training = _paper_training(config, data, rule, variant)
    elif variant:
        raise InputError("--variant changes the paper's agents, and does not apply to `plan`")
    else:
        training = _plan_training(config, data, rule)

    environment, noise = task or users_env, provenance.get("sensor_noise")
    evaluator = Evaluator(environment, config.eval.max_steps, noise) if environment else None
    policy_of = functools.partial(make_policy, config, action_size=provenance["action_size"])

    def validate(evaluator: Evaluator, weights: PyTree) -> dict[str, float]:
        rollouts = evaluator.validation(policy_of(weights).pursue, config.eval.validation_episodes)
        return {"score": success_rate(rollouts)}

    def test(evaluator: Evaluator, weights: PyTree) -> Json:
        return score_on_test(config, policy_of(weights), evaluator)

    validates = config.eval.validation_episodes > 0
    return Job(
        kind=KIND,
        config=config,
        weights=lambda state: state.weights,
        epochs=config.train.epochs,
        validate_every=config.eval.every,
        validate=functools.partial(validate, evaluator) if evaluator and validates else None,
        test=functools.partial(test, evaluator) if evaluator else None,
        keep_best=False,
        provenance=provenance,
        code={"env": users_env.origin if users_env else None, "variant": origin_of(variant)},
        read_config=stored_config,
        **training,
    )


def _paper_training(
    config: RunConfig, data: Transitions, rule: SuccessRule | None, variant: type[Model] | None
) -> dict[str, Any]:
    """The fields of the job that train one of the paper's agents."""
    model_class(config, variant)  # This refuses a variant of the other kind of agent.
    agent = OfflineAgent(config, rule, config.train.epochs * config.train.updates, variant)

    def init(key: Array, dataset: Dataset) -> TrainState:
        state = agent.init(key, dataset)
        if not config.graph_search.enabled:
            return state
        key = jax.random.fold_in(plain_key(key), _LANDMARK_STREAM)
        weights = add_landmarks(key, state.weights, dataset, config.graph_search.states)
        return state.replace(weights=weights)

    def start_from(state: TrainState, read: Callable[[dict], dict]) -> TrainState:
        like = {"params": state.weights.params, "scaler": state.weights.scaler}
        return agent.starting_from(state, **read(like))

    dataset = Dataset.on_device(data.observations, data.actions, data.terminals)
    return {
        "data": with_rests(dataset, rule, config.rests.steps) if config.rests.enabled else dataset,
        "init": init,
        "phases": [functools.partial(agent.step, updates=config.train.updates)],
        "start_from": start_from,
    }


def _plan_training(
    config: PlanRunConfig, data: Transitions, rule: SuccessRule | None
) -> dict[str, Any]:
    """The fields of the job that train the agent `plan`."""
    if rule is None:
        raise InputError(
            "the agent `plan` needs a success rule; "
            "give --env=FILE.py with a function reached(observations, goals)"
        )
    options = discover(config, rule, data.observations, data.actions, data.terminals)
    note(describe(options))
    agent = PlanAgent(config, config.train.epochs * config.train.updates)

    def start_from(state: PlanState, read: Callable[[dict], dict]) -> PlanState:
        """Weights mean nothing under other objects, kinds and units, so those must agree."""
        weights = PlanWeights(**read(vars(state.weights)))
        theirs, ours = vars(weights.structure), vars(options.structure)
        if not all(np.allclose(theirs[k], ours[k]) for k in ("objects", "kinds", "centre", "unit")):
            raise InputError("--init_from needs a run on the same data, cut into the same options")
        # No weight depends on the noise, and a run of an earlier release has not measured it.
        structure = weights.structure.replace(noise=options.structure.noise)
        return state.replace(weights=weights.replace(structure=structure))

    return {
        "data": options,
        "init": agent.init,
        "phases": [functools.partial(agent.step, updates=config.train.updates)],
        "start_from": start_from,
        "validate_untrained": False,
    }
