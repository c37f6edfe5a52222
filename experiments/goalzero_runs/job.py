"""A run of goalzero-train, as the runner's job."""

import dataclasses
import functools

import jax

from envs import Env, Instances, Pool, Split
from envs.episodes import count_nodes, split_key
from envs.problems import check_users_problem
from envs.support.stored_run import digest_arrays
from envs.support.user_code import origin_of
from envs.support.validation import flatten
from experiments.goalzero_runs.config import RunConfig, stored_config
from experiments.goalzero_runs.scoring import Scorer
from experiments.runner.job import Job
from goalzero import Agent, Weights, make_agent, make_policy
from goalzero.policies.trained import KIND

_NARROW = 32  # Up to this width, a run spends more on compiling than on matrix products.


def training_problem(config: RunConfig, instances: Instances) -> tuple[Env, Instances]:
    """`instances` are those of `config.env`."""
    env = config.training_env(count_nodes(config.env, instances))
    return env, instances if env is config.env else env.instances()


def make_job(config: RunConfig, instances: Instances, variant: type[Agent] | None = None) -> Job:
    problem = check_users_problem(config.env, instances)
    env, source = training_problem(config, instances)
    if config.train_env.pool and not isinstance(source, Pool):
        source = Pool.generate(split_key(Split.TRAIN), source, config.train_env.pool)
    agent = make_agent(env, config, variant)
    widths = [v for key, v in flatten(dataclasses.asdict(config)) if key.endswith(".width")]
    policy = functools.partial(make_policy, config.env, config)
    scorer = Scorer(config.agent, config.env, instances, policy)

    def score(split: Split, episodes: int, weights: Weights) -> dict[str, float]:
        return {"score": float(scorer.returns(weights, split, episodes).mean())}

    return Job(
        kind=KIND,
        config=config,
        data=source,
        init=agent.init,
        phases=agent.phases,
        weights=lambda state: state.weights,
        epochs=config.train.epochs,
        validate_every=config.eval.every,
        validate_early=config.eval.early,
        validate=functools.partial(score, Split.VALIDATION, config.eval.validation_episodes),
        test=functools.partial(score, Split.TEST, config.eval.test_episodes),
        keep_best=True,
        keep_from=agent.first_epoch_to_keep,
        many_small_kernels=max(widths, default=0) <= _NARROW,
        provenance=_provenance(instances),
        code={"problem": problem, "variant": origin_of(variant)},
        start_from=lambda state, read: agent.starting_from(state, read(state.weights)),
        read_config=lambda run: stored_config(run, type(env)),
    )


def _provenance(instances: Instances) -> dict[str, str]:
    if not isinstance(instances, Pool):
        return {}
    # Format 1 had no `lengths`, so they are left out, and its runs on such a file can go on.
    leaves = jax.tree.leaves_with_path(instances)
    kept = [leaf for path, leaf in leaves if jax.tree_util.keystr(path) != ".members.lengths"]
    return {"instance_sha256": digest_arrays(kept).hex()}
