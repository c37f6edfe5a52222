"""Trained agents: those that ship with the package, and those in a workdir."""

import dataclasses
import functools
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import jax
from flax import serialization

from envs import Env, InputError, Policy
from envs.problems import PROBLEMS, is_built_in, parse_problem, problem_name, problem_origin
from envs.support.migrations.workdirs import migrate_agent
from envs.support.stored_run import StoredRun
from envs.support.user_code import is_same_code, origin_of, show_origin
from envs.support.validation import naming_bad_setting, validate
from goalzero.agents import AGENTS, AgentConfig, config_type, make_agent
from goalzero.core.agent import Agent, Weights

KIND = "goalzero-train"
FORMAT = 2
FOLDER = Path(__file__).with_name("weights")  # `make weights` rebuilds it.

Variants = Sequence[type[Agent]]


@dataclasses.dataclass(frozen=True, eq=False)
class Trained:
    config: AgentConfig
    per_seed: list[Weights]
    best: int = 0  # The index of the seed with the best validation score.
    even_budgets: bool = False  # Play the low level alone.

    @classmethod
    def from_bytes(cls, content: bytes, variant: type[Agent] | None = None) -> "Trained":
        stored = serialization.msgpack_restore(content)
        if stored["format"] == 1:
            stored = migrate_agent(stored)
        elif stored["format"] != FORMAT:
            raise InputError(f"this agent has format {stored['format']!r}; upgrade goalzero-arl")
        if not is_same_code(recorded := stored.get("variant"), origin_of(variant)):
            needed = f"the variant {show_origin(recorded)}" if recorded else "no variant"
            raise InputError(f"this agent needs {needed}; see --variant")
        config = AgentConfig(**stored["config"])
        weights = AGENTS[config.agent].weights_type(**stored["weights"], variant=variant)
        return cls(config, [weights], even_budgets=stored["even_budgets"])

    def to_bytes(self) -> bytes:
        """The settings, and the weights of the best seed."""
        weights = self.per_seed[self.best]
        content = {
            "format": FORMAT,
            "config": dataclasses.asdict(self.config),
            "weights": serialization.to_state_dict(weights),
            "variant": origin_of(weights.variant),
            "even_budgets": self.even_budgets,
        }
        return serialization.msgpack_serialize(content)

    def policy(self, env: Env, weights: Weights) -> Policy:
        """How it plays with one seed's weights."""
        agent: Any = make_agent(env, self.config, weights.variant)
        return agent.even_policy(weights) if self.even_budgets else agent.policy(weights)


def shipped_file(env: Env) -> Path:
    return FOLDER / f"{problem_name(env)}.msgpack"


@functools.cache
def load_shipped(env: Env) -> Trained:
    return Trained.from_bytes(shipped_file(env).read_bytes())


def trained_setting(run: StoredRun, kind: type[Env] | None = None) -> Env:
    """The problem on which a run was scored. A user's problem needs its class, `kind`."""
    values, origin = run.read_settings(KIND).get("env"), problem_origin(kind) if kind else None
    if run.recorded_code("problem"):
        run.check_code("problem", origin)
        return validate(kind, values, f"{run.config_file}: config.env")  # type: ignore[arg-type]
    with naming_bad_setting(f"{run.config_file}: config.env"):
        env = parse_problem(values)
    if kind and not issubclass(kind, type(env)):
        other = show_origin(origin) if origin else problem_name(kind())
        raise InputError(f"{run.path} was trained on {problem_name(env)}, not on {other}")
    return env


def load_run(run: StoredRun, kind: type[Env] | None = None, variants: Variants = ()) -> Trained:
    """Each seed's weights of the best validation so far. Its variant must be among `variants`."""
    env, stored = trained_setting(run, kind), run.read_settings(KIND)
    own = {k: v for k, v in stored.items() if k not in ("env", "train_env", "eval")}
    config = validate(config_type(own["agent"]), own, f"{run.config_file}: config")
    recorded, variant = run.recorded_code("variant"), None
    if recorded:
        matching = (each for each in variants if is_same_code(recorded, origin_of(each)))
        variant = next(matching, variants[0] if variants else None)
        run.check_code("variant", origin_of(variant))
    if is_built_in(type(env)):
        # Weights have the same shapes on any instance, and the run's own file may be gone.
        env = dataclasses.replace(PROBLEMS[problem_name(env)], horizon=env.horizon)
    agent = make_agent(env, config, variant)
    like = jax.eval_shape(
        lambda key, source: agent.init_weights(key, source.draw(key)),
        jax.random.key(0),
        env.instances(),
    )
    kept = {r["seed"]: r["validation/kept"] for r in run.read_records() if "validation/kept" in r}
    seeds = run.read_header()["seeds"]
    best = max(seeds, key=lambda seed: kept.get(seed, -math.inf))
    per_seed = run.read_weights(like.replace(variant=variant))
    run.warn_if_unfinished()
    run.warn_if_changed("problem", problem_origin(type(env)))
    run.warn_if_changed("variant", origin_of(variant))
    return Trained(config, per_seed, seeds.index(best))
