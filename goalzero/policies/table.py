"""The one table of policies, which every command and campaign reads."""

import dataclasses
import enum
from pathlib import Path

from envs import Env, InputError, Policy
from envs.derived import random_policy, spend_evenly
from envs.problems import PROBLEMS, problem_name
from envs.support.stored_run import StoredRun
from envs.support.validation import unknown
from goalzero.agent import GoalZero
from goalzero.campaign.case import AUTO
from goalzero.campaign.cases import case_type
from goalzero.policies.trained import Trained, Variants, load_run, load_shipped, shipped_file

SHIPPED, CONTROL = "goalzero", "even-learned"


class Kind(enum.Enum):
    COMPILED = "a planner in JAX"
    SEARCHING = "a planner in NumPy, or a choice among planners by simulation"
    SHIPPED = "the agent that comes with the package"
    WORKDIR = "a trained run, or its low level alone"
    PLAN = "a table of days and nodes"
    FUNCTION = "a Python function"


def make_planners(env: Env) -> dict[str, Policy]:
    """Every policy that plays this problem without training: its own, then two yardsticks."""
    own = env.planners()
    yardsticks = {"greedy": spend_evenly(env, env.greedy_scores), "random": random_policy(env)}
    return own | {name: policy for name, policy in yardsticks.items() if name not in own}


def policy_table(env: Env) -> dict[str, Kind]:
    """The policies that have a fixed name."""
    case = case_type(env)
    searching = [AUTO, *case.families, *case.planners] if case else []
    return (
        dict.fromkeys(searching, Kind.SEARCHING)
        | dict.fromkeys([SHIPPED] * shipped_file(env).exists(), Kind.SHIPPED)
        | dict.fromkeys(make_planners(env), Kind.COMPILED)
    )


def kind_of(name: str, env: Env) -> Kind:
    if name in (table := policy_table(env)):
        return table[name]
    if name.lower().endswith((".csv", ".tsv")):
        return Kind.PLAN
    if ".py:" in name or name.endswith(".py"):
        return Kind.FUNCTION
    if others := _problems_with(name):
        raise InputError(
            f"{name} plays {others[0]}, not {problem_name(env)}; pass --problem={others[0]}"
        )
    if name and run_of(name).path.exists():
        return Kind.WORKDIR
    if name == CONTROL:
        raise InputError(
            f"{CONTROL} is learned: give a workdir trained with --config.agent={CONTROL}, "
            f"or {CONTROL}:WORKDIR for the low level of any run"
        )
    if "/" in name or name.startswith(f"{CONTROL}:"):
        raise InputError(f"the workdir {run_of(name).path} does not exist")
    raise unknown("policy or workdir", name, table)


def find_trained(name: str, env: Env, variants: Variants = ()) -> Trained:
    """The shipped agent, a workdir, or `even-learned:WORKDIR` for that run's low level alone."""
    if name == SHIPPED:
        return load_shipped(env)
    trained = load_run(run_of(name), type(env), variants)
    if not name.startswith(f"{CONTROL}:"):
        return trained
    if trained.config.agent not in GoalZero.names:
        raise InputError(f"{run_of(name).path} holds {trained.config.agent}, not GoalZero")
    config = dataclasses.replace(trained.config, agent="even-learned")
    return dataclasses.replace(trained, config=config)


def agent_for_campaign(name: str, problem: str, variant: type[GoalZero] | None) -> Trained | None:
    """Refuses what a campaign cannot follow. Only a workdir has an agent to be copied."""
    env = PROBLEMS[problem]
    if (kind := kind_of(name, env)) in (Kind.PLAN, Kind.FUNCTION):
        raise InputError(f"a campaign cannot follow {kind.value}, such as {name}")
    trained = (
        find_trained(name, env, [variant] if variant else []) if kind is Kind.WORKDIR else None
    )
    if variant and not (trained and trained.per_seed[0].variant):
        raise InputError(f"the policy {name} was not trained with a variant")
    return trained


def runs_among(names: list[str]) -> list[StoredRun]:
    runs = (run_of(name) for name in names if not _problems_with(name))
    return [run for run in runs if run.path.is_dir()]


def run_of(name: str) -> StoredRun:
    return StoredRun(Path(name.removeprefix(f"{CONTROL}:")))


def _problems_with(policy: str) -> list[str]:
    return [name for name, env in PROBLEMS.items() if policy in policy_table(env)]
