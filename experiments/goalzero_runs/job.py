"""A GoalZero run, as the runner's job."""

import functools

import jax

from envs import Env, Instances, Pool, Split
from envs.episodes import count_nodes, split_key
from envs.problems import problem_origin
from envs.support.stored_run import digest_arrays
from envs.support.user_code import origin_of
from experiments.goalzero_runs.config import RunConfig, stored_config
from experiments.goalzero_runs.scoring import Scorer
from experiments.runner.job import Job
from goalzero import GoalZero, Weights, make_agent, make_policy
from goalzero.policies.trained import KIND

_NARROW = 32  # the width up to which a run spends more on compiling than on matrix products


def training_problem(config: RunConfig, instances: Instances) -> tuple[Env, Instances]:
    """`instances` are those of `config.env`."""
    env = config.training_env(count_nodes(config.env, instances))
    return env, instances if env is config.env else env.instances()


def make_job(config: RunConfig, instances: Instances, variant: type[GoalZero] | None = None) -> Job:
    env, source = training_problem(config, instances)
    if config.train_env.pool and not isinstance(source, Pool):
        source = Pool.generate(split_key(Split.TRAIN), source, config.train_env.pool)
    agent = make_agent(env, config, variant)
    narrow = max(config.high.encoder.width, config.low.torso.width) <= _NARROW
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
        # WS-option's high level is unused in its sleep phase, so don't keep those weights.
        keep_from=config.wake_epoch + 1 if config.wake_epoch else 0,
        many_small_kernels=narrow,
        provenance=_provenance(instances),
        code={"problem": problem_origin(type(env)), "variant": origin_of(variant)},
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
