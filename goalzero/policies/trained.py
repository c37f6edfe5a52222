"""Trained agents: those that ship with the package, and those in a workdir."""

import dataclasses
import functools
import math
from pathlib import Path

import jax
from flax import serialization

from envs import Env, InputError
from envs.problems import PROBLEMS, parse_problem, problem_name
from envs.support.stored_run import StoredRun
from envs.support.validation import naming_bad_setting, validate
from goalzero.acting.decisions import Weights
from goalzero.agents import make_agent
from goalzero.baselines.config import AgentConfig

KIND = "goalzero-train"
FORMAT = 1
FOLDER = Path(__file__).with_name("weights")  # `make weights` rebuilds it


@dataclasses.dataclass(frozen=True, eq=False)
class Trained:
    config: AgentConfig
    per_seed: list[Weights]
    best: int = 0  # the index of the seed with the best validation score

    @classmethod
    def from_bytes(cls, content: bytes) -> "Trained":
        stored = serialization.msgpack_restore(content)
        return cls(AgentConfig(**stored["config"]), [Weights(**stored["weights"])])

    def to_bytes(self) -> bytes:
        """The settings, and the weights of the best seed."""
        weights = serialization.to_state_dict(self.per_seed[self.best])
        content = {"format": FORMAT, "config": dataclasses.asdict(self.config), "weights": weights}
        return serialization.msgpack_serialize(content)


def shipped_file(env: Env) -> Path:
    return FOLDER / f"{problem_name(env)}.msgpack"


@functools.cache
def load_shipped(env: Env) -> Trained:
    return Trained.from_bytes(shipped_file(env).read_bytes())


def trained_setting(run: StoredRun) -> Env:
    """The problem on which a run was scored."""
    with naming_bad_setting(f"{run.config_file}: config.env"):
        return parse_problem(run.read_settings(KIND).get("env"))


def load_run(run: StoredRun, played: Env | None = None) -> Trained:
    """Each seed's weights of the best validation so far. They must suit `played`."""
    env, stored = trained_setting(run), run.read_settings(KIND)
    if played and problem_name(played) != problem_name(env):
        names = problem_name(env), problem_name(played)
        raise InputError(f"{run.path} was trained on {names[0]}, not on {names[1]}")
    own = {k: v for k, v in stored.items() if k in AgentConfig.__dataclass_fields__}
    config = validate(AgentConfig, own, f"{run.config_file}: config")
    # Weights have the same shapes on any instance, and the run's own file may be gone.
    env = dataclasses.replace(PROBLEMS[problem_name(env)], horizon=env.horizon)
    like = jax.eval_shape(
        lambda key: make_agent(env, config).init_weights(key, env.instances().draw(key)),
        jax.random.key(0),
    )
    kept = {r["seed"]: r["validation/kept"] for r in run.read_records() if "validation/kept" in r}
    seeds = run.read_header()["seeds"]
    best = max(seeds, key=lambda seed: kept.get(seed, -math.inf))
    return Trained(config, run.read_weights(like), seeds.index(best))
