"""What the name of a policy stands for, in `goalzero-evaluate` and in a campaign."""

import enum
from typing import Any

from envs import Aim, Env, InputError, Sop
from envs.problems import PROBLEMS, problem_name
from envs.support.stored_run import StoredRun
from envs.support.validation import unknown
from goalzero.campaign.case import AUTO
from goalzero.campaign.cases import CASES
from goalzero.policies.table import CONTROL, SHIPPED, find_trained, make_planners, run_of
from goalzero.policies.trained import Trained, shipped_file


class Kind(enum.Enum):
    COMPILED = "a planner in JAX"
    SEARCHING = "a planner in NumPy, or a choice among planners by simulation"
    SHIPPED = "the agent that comes with the package"
    WORKDIR = "a trained run, or its low level alone"
    PLAN = "a table of days and nodes"
    FUNCTION = "a Python function"


def policy_table(env: Env) -> dict[str, Kind]:
    """The policies that have a fixed name. A subclass of `Aim` or `Sop` has a campaign's too."""
    table = {}
    if isinstance(env, Aim | Sop):
        case = CASES["aim" if isinstance(env, Aim) else "sop"]
        table = dict.fromkeys([AUTO, *case.families, *case.planners], Kind.SEARCHING)
    if shipped_file(env).exists():
        table[SHIPPED] = Kind.SHIPPED
    return table | dict.fromkeys(make_planners(env), Kind.COMPILED)


def kind_of(name: str, env: Env) -> Kind:
    if name in (table := policy_table(env)):
        return table[name]
    if name.lower().endswith((".csv", ".tsv")):
        return Kind.PLAN
    if ".py:" in name or name.endswith(".py"):
        return Kind.FUNCTION
    if other := _problem_played_by(name):
        raise InputError(f"{name} plays {other}, not {problem_name(env)}; pass --problem={other}")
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


def agent_for_campaign(name: str, problem: str, variant: Any) -> Trained | None:
    """Refuses what a campaign cannot follow. Only a workdir has an agent to be copied."""
    env, variants = PROBLEMS[problem], [variant] if variant else []
    if (kind := kind_of(name, env)) in (Kind.PLAN, Kind.FUNCTION):
        raise InputError(f"a campaign cannot follow {kind.value}, such as {name}")
    trained = find_trained(name, env, variants) if kind is Kind.WORKDIR else None
    if variant and not (trained and trained.per_seed[0].variant):
        raise InputError(f"the policy {name} was not trained with a variant")
    return trained


def runs_among(names: list[str]) -> list[StoredRun]:
    runs = (run_of(name) for name in names if not _problem_played_by(name))
    return [run for run in runs if run.path.is_dir()]


def _problem_played_by(policy: str) -> str | None:
    return next((name for name, env in PROBLEMS.items() if policy in policy_table(env)), None)
