"""The problems that the commands know by name."""

import hashlib
import inspect
import re
from collections.abc import Iterable
from typing import Annotated

import jax
import jax.numpy as jnp
import numpy as np
import pydantic

from envs.aim.problem import AimConfig
from envs.bandit import Bandit
from envs.base import Env, Instances
from envs.contract import play_probes
from envs.episodes import open_world
from envs.market import Market
from envs.sop.problem import SopConfig
from envs.support.precision import matmul_precision
from envs.support.user_code import Origin, load_class, origin_of
from envs.support.validation import InputError, Json, unknown, validate
from envs.timing.orchard import Orchard
from envs.timing.repairs import Repairs

PROBLEMS: dict[str, Env] = {
    "aim": AimConfig(),
    "sop": SopConfig(),
    "sop-tight": SopConfig(limit=0.3),
    "market": Market(),
    "repairs": Repairs(),
    "orchard": Orchard(),
    "bandit": Bandit(),
}


def problem_name(env: Env) -> str:
    return getattr(env, "problem", type(env).__name__)


def is_built_in(kind: type[Env]) -> bool:
    return any(type(env) is kind for env in PROBLEMS.values())


def problem_origin(kind: type[Env]) -> Origin | None:
    return None if is_built_in(kind) else origin_of(kind)


def find_problem(spec: str) -> Env:
    """The problem with its default settings. `spec` is a name, FILE.py:CLASS or module:Class."""
    if ":" not in spec and not spec.endswith(".py"):
        return named_problem(spec)
    kind = load_class(spec, Env)
    # Without the decorator, a class's own defaults would be ignored in silence.
    for own in kind.__mro__[: kind.__mro__.index(Env)]:
        hints = inspect.get_annotations(own).values()
        if "__dataclass_fields__" not in vars(own) and any("ClassVar" not in str(h) for h in hints):
            raise InputError(f"{own.__name__} has fields, so it needs the decorator @envs.settings")
    return validate(kind, {}, spec)


def check_users_problem(env: Env, instances: Instances) -> Origin | None:
    """Checks a user's problem, and returns what a run records of it. The tests check our own."""
    origin = problem_origin(type(env))
    if origin is None:
        return None
    probes = play_probes(env, instances)
    day_weights = np.linspace(1, 2, env.horizon)  # A reward that moves to another day counts too.
    origin["probes"] = [(x @ day_weights).tolist() for x in (probes.rewards, probes.observations)]
    origin["program"] = _digest_program(env, instances)
    return origin


def _digest_program(env: Env, instances: Instances) -> str:
    """A digest of the traced rules. It changes with an edit that no probe happens to reach."""

    def rules(instances: Instances, key: jax.Array, node: jax.Array) -> object:
        instance, chance, _ = open_world(env, instances, key)
        state = jax.tree.map(jnp.asarray, env.reset(instance))
        outcomes = env.apply_pick(instance, state, node), env.apply_night(instance, state, chance)
        return outcomes, env.available(instance, state), env.observe(instance, state)

    with matmul_precision():
        program = jax.make_jaxpr(rules)(instances, jax.random.key(0), 0)
    without_addresses = re.sub("0x[0-9a-f]+", "", str(program))
    return hashlib.sha256(without_addresses.encode()).hexdigest()[:16]


def named_problem(name: str) -> Env:
    if name not in PROBLEMS:
        raise unknown("problem", name, PROBLEMS)
    return PROBLEMS[name]


def parse_problem(value: object) -> Env:
    """Builds a built-in problem from a dict of settings, whose field `problem` names it."""
    if isinstance(value, Env):
        return value
    kind = type(named_problem(str(value.get("problem")) if isinstance(value, dict) else ""))
    return pydantic.TypeAdapter(kind).validate_python(value)


ProblemField = Annotated[Env, pydantic.PlainValidator(parse_problem)]


def make_problem(kind: type[Env], values: Json, given: Iterable[str], prefix: str) -> Env:
    """Builds a problem. Its instance's file may set the fields that the user has not `given`."""
    implied = validate(kind, values, prefix).implied_settings()
    return validate(kind, values | {k: implied[k] for k in implied.keys() - {*given}}, prefix)
