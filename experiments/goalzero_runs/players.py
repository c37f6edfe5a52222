"""Any policy of the table, ready to be scored on the fixed worlds."""

import functools
from collections.abc import Callable
from pathlib import Path

import numpy as np

from envs import Env, Instances, Split
from experiments.goalzero_runs import host_policies
from experiments.goalzero_runs.scoring import Scorer
from goalzero import make_planners
from goalzero.campaign.policy_table import Kind, kind_of
from goalzero.policies.table import find_trained
from goalzero.policies.trained import Variants

Player = Callable[[Split, int], np.ndarray]  # (split, episodes) -> returns [seeds, episodes]


def make_player(name: str, env: Env, instances: Instances, variants: Variants = ()) -> Player:
    """A bad name or file is refused here, before anything is played."""
    kind = kind_of(name, env)
    if kind is Kind.COMPILED:
        scorer = Scorer(name, env, instances, lambda _: make_planners(env)[name])
        return lambda *worlds: scorer.returns(None, *worlds)[None]
    if kind in (Kind.SHIPPED, Kind.WORKDIR):
        trained = find_trained(name, env, variants)
        scorer = Scorer(name, env, instances, functools.partial(trained.policy, env))
        return lambda *worlds: np.stack([scorer.returns(w, *worlds) for w in trained.per_seed])
    play = functools.partial(host_policies.host_returns, name, env, instances)
    if kind is Kind.SEARCHING:  # choosing may take long, so it waits until all names are checked
        return lambda *w: play(host_policies.searching_planner(name, env, instances), *w)[None]
    if kind is Kind.PLAN:
        policy = host_policies.users_plan(Path(name), env, instances)
    else:
        spec = name if ".py:" in name else f"{name}:policy"
        policy = host_policies.users_function(spec, env, instances)
    return lambda *worlds: play(policy, *worlds)[None]
