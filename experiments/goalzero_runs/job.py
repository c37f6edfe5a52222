"""A GoalZero run, as the runner's job."""

import functools
import hashlib

import jax
import numpy as np

from envs import AimConfig, Instances, Pool, Split
from envs.episodes import split_key
from envs.problems import ProblemConfig
from experiments.goalzero_runs.config import KIND, RunConfig
from experiments.goalzero_runs.scoring import Scorer, count_nodes
from experiments.runner.job import Job
from goalzero import GoalZero, Weights, make_policy


def training_problem(config: RunConfig, instances: Instances) -> tuple[ProblemConfig, Instances]:
    """`instances` are those of `config.env`."""
    env = config.training_env(count_nodes(config.env, instances))
    on_the_file = isinstance(env, AimConfig) and env.instance
    return env, instances if on_the_file else env.instances()


def make_job(config: RunConfig, instances: Instances) -> Job:
    env, source = training_problem(config, instances)
    if config.train_env.pool and not isinstance(source, Pool):
        source = Pool.generate(split_key(Split.TRAIN), source, config.train_env.pool)
    agent = GoalZero(env, config)
    policy = functools.partial(make_policy, config.env, config)
    scorer = Scorer(config.agent, config.env, instances, policy)

    def score(split: Split, episodes: int, weights: Weights) -> dict[str, float]:
        return {"score": float(scorer.returns(weights, split, episodes).mean())}

    return Job(
        kind=KIND,
        config=config,
        data=source,
        init=agent.init,
        step=agent.step,
        weights=lambda state: state.weights,
        epochs=config.train.epochs,
        validate_every=config.eval.every,
        validate=functools.partial(score, Split.VALIDATION, config.eval.validation_episodes),
        test=functools.partial(score, Split.TEST, config.eval.test_episodes),
        keep_best=True,
        many_small_kernels=True,
        provenance={"instance_sha256": _digest(instances)} if isinstance(instances, Pool) else {},
    )


def _digest(instances: Pool) -> str:
    digest = hashlib.sha256()
    for leaf in jax.tree.leaves(instances):
        digest.update(np.asarray(leaf).tobytes())
    return digest.hexdigest()
