"""A compiled policy, as a planner on a user's case."""

import dataclasses
import functools
from collections.abc import Callable

import jax
import numpy as np

from envs import NO_PICK, Env
from envs.problems import PROBLEMS
from envs.support.compiling import quick_jit
from goalzero.agents import make_policy
from goalzero.campaign.case import Benchmark, Case, CaseState, Days, Planner
from goalzero.policies.table import SHIPPED, make_planners
from goalzero.policies.trained import Trained, load_shipped


def compiled_planner(policy: str | Trained) -> Planner:
    """It sees the nearest benchmark problem, and its picks are cut back to what the case allows."""

    def plan(case: Case, morning: CaseState, random: np.random.Generator) -> Days:
        env, benchmark = _as_benchmark(case)
        key = random.integers(2**32, size=2, dtype=np.uint32)
        state = jax.tree.map(_narrow, benchmark.state_of(morning))
        picks = np.asarray(_compile(policy, env)(key, benchmark.instance, state))
        return [case.made_legal(morning, benchmark.nodes[picks[picks != NO_PICK]].tolist())]

    return plan


@functools.lru_cache(maxsize=16)
def _compile(policy: str | Trained, env: Env) -> Callable[..., jax.Array]:
    policy = load_shipped(env) if policy == SHIPPED else policy
    if isinstance(policy, Trained):
        return quick_jit(make_policy(env, policy.config, policy.per_seed[policy.best]))
    return jax.jit(make_planners(env)[policy])


@functools.lru_cache(maxsize=1)
def _as_benchmark(case: Case) -> tuple[Env, Benchmark]:
    benchmark = case.as_benchmark()
    settings = {"horizon": case.horizon, "budget": case.budget} | benchmark.settings
    return dataclasses.replace(PROBLEMS[case.problem], **settings), benchmark


def _narrow(value: np.typing.ArrayLike) -> np.ndarray:
    """JAX's 32-bit types, and never weak ones."""
    array = np.asarray(value)
    return array.astype(jax.dtypes.canonicalize_dtype(array.dtype))
