"""The compiled policies of a problem by name: its planners, and trained agents."""

import dataclasses
from pathlib import Path

from envs import Env, InputError, Policy
from envs.derived import random_policy, spend_evenly
from envs.support.stored_run import StoredRun
from goalzero.core.config import HierarchicalConfig
from goalzero.policies.trained import Trained, Variants, load_run, load_shipped

SHIPPED, CONTROL = "goalzero", "even-learned"


def make_planners(env: Env) -> dict[str, Policy]:
    """Every policy that plays this problem without training: its own, then two simple baselines."""
    own = env.planners()
    simple = {"greedy": spend_evenly(env, env.greedy_scores), "random": random_policy(env)}
    return own | {name: policy for name, policy in simple.items() if name not in own}


def find_trained(name: str, env: Env, variants: Variants = ()) -> Trained:
    """The shipped agent, a workdir, or `even-learned:WORKDIR` for that run's low level alone."""
    if name == SHIPPED:
        return load_shipped(env)
    trained = load_run(run_of(name), type(env), variants)
    if not name.startswith(f"{CONTROL}:"):
        return trained
    if not isinstance(trained.config, HierarchicalConfig):
        raise InputError(
            f"{run_of(name).path} holds {trained.config.agent}, which has no low level"
        )
    return dataclasses.replace(trained, even_budgets=True)


def run_of(name: str) -> StoredRun:
    return StoredRun(Path(name.removeprefix(f"{CONTROL}:")))
