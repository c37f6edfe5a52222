"""The settings of one run of goalzero-train: an agent's, with the problem and the evaluation."""

import dataclasses
import functools
from typing import Any

from envs import Env, InputError, settings
from envs.problems import PROBLEMS, ProblemField, problem_name
from envs.support.stored_run import StoredRun
from envs.support.validation import Count, Json, Size, naming_bad_setting, validate
from goalzero.agents import AgentConfig, config_type
from goalzero.policies.trained import KIND, trained_setting


@settings
class TrainEnvConfig:
    """How the training instances differ from those of `env`, on which the agent is scored."""

    num_nodes: Count = 0  # Train on instances of at most this size. 0 trains on `env`'s own.
    min_budget: Count = 0  # Keep them large enough for this much budget.
    generator: str = ""  # If it is not empty, it replaces `env.generator`.
    pool: Count = 0  # Generate this many once, for all seeds. 0 generates one for each game.


@settings
class EvalConfig:
    every: Size = 5  # The epochs between validations.
    early: Count = 0  # Validate once more, after this epoch.
    validation_episodes: Size = 32
    test_episodes: Size = 500


@settings
class RunConfig(AgentConfig):
    """`run_config_type` joins these fields to those of an agent's own config."""

    env: ProblemField = PROBLEMS["aim"]
    train_env: TrainEnvConfig = TrainEnvConfig()
    eval: EvalConfig = EvalConfig()

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.env.budget == 0:
            raise InputError("env.budget is 0, which leaves nothing to learn")
        if self.train_env.generator and not hasattr(self.env, "generator"):
            raise InputError(f"train_env.generator is set, but {problem_name(self.env)} has none")

    def __reduce__(self) -> tuple:
        """A worker process could not import a joined class, so it builds the config anew."""
        return make_run_config, (dict(vars(self)),)

    def training_env(self, real_nodes: int) -> Env:
        """`real_nodes` is the size of `env`'s instances, which a file may decide."""
        env, wanted = self.env, self.train_env
        if wanted.num_nodes:
            for_budget = real_nodes * wanted.min_budget // env.budget
            size = min(real_nodes, max(wanted.num_nodes, for_budget))
            if size < real_nodes:
                env = env.resized(size, real_nodes)
        if wanted.generator:
            with naming_bad_setting("config.train_env"):
                env = dataclasses.replace(env, generator=wanted.generator)  # type: ignore[call-arg]
        return env


@functools.cache
def run_config_type(agent: str) -> Any:
    return settings(type("RunConfig", (config_type(agent), RunConfig), {}))


def make_run_config(values: Json, prefix: str = "config") -> RunConfig:
    """Builds the config of the agent that the nested values name."""
    return validate(run_config_type(values.get("agent", "goalzero")), values, prefix)


def stored_config(run: StoredRun, kind: type[Env] | None) -> RunConfig:
    """A user's problem needs its class, `kind`."""
    values = run.read_settings(KIND) | {"env": trained_setting(run, kind)}
    return make_run_config(values, f"{run.config_file}: config")
