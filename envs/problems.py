"""The problems that the commands know by name."""

from collections.abc import Iterable
from typing import Annotated, Any

import pydantic

from envs.aim.problem import AimConfig
from envs.base import Env
from envs.case import Case
from envs.readers.files import Source, read_instance
from envs.readers.network import GraphOptions, Network
from envs.readers.places import Places
from envs.sop.problem import SopConfig
from envs.support.validation import unknown, validate

PROBLEMS: dict[str, Env] = {
    "aim": AimConfig(),
    "sop": SopConfig(),
    "sop-tight": SopConfig(limit=0.3),
}
CASES = {env.case_type.problem: env.case_type for env in PROBLEMS.values() if env.case_type}


def problem_name(env: Env) -> str:
    return getattr(env, "problem", type(env).__name__)


def named_problem(name: str) -> Env:
    if name not in PROBLEMS:
        raise unknown("problem", name, PROBLEMS)
    return PROBLEMS[name]


def parse_problem(value: Any) -> Env:
    """Plain settings name their class in the field `problem`."""
    if isinstance(value, Env):
        return value
    kind = type(named_problem(str(value.get("problem")) if isinstance(value, dict) else ""))
    return pydantic.TypeAdapter(kind).validate_python(value)


ProblemField = Annotated[Env, pydantic.PlainValidator(parse_problem)]


def make_problem(kind: type[Env], values: dict[str, Any], given: Iterable[str], prefix: str) -> Env:
    """Validates the values. An instance's file then sets the fields that are not `given`."""
    implied = validate(kind, values, prefix).implied_settings()
    return validate(kind, values | {k: implied[k] for k in implied.keys() - {*given}}, prefix)


def read_source(
    source: Source, problem: str | None, options: GraphOptions
) -> tuple[type[Case], Network | Places]:
    """The kind of case that a user's file is for, and its contents."""
    if problem is not None and problem not in CASES:
        raise unknown("problem", str(problem), CASES)
    found = read_instance(source, CASES[problem].source if problem else None, options)
    return next(case for case in CASES.values() if isinstance(found, case.source)), found
