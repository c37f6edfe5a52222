"""The settings of one GoalZero run."""

import dataclasses
from typing import Any, Literal

from envs import AimConfig, InputError, settings
from envs.aim.generators import GraphKind
from envs.problems import ProblemConfig
from envs.sop.config import settings_of_map
from envs.validation import Count, Size
from goalzero import AgentConfig, make_agent

KIND = "goalzero-train"


@settings
class TrainEnvConfig:
    """How the training instances differ from those of `env`, on which the agent is scored."""

    num_nodes: Count = 0  # train on generated instances of at most this size; 0 trains on `env`'s
    min_budget: Count = 0  # but make them large enough to keep this much budget
    generator: Literal["", GraphKind] = ""  # AIM; empty keeps `env`'s
    pool: Count = 0  # generate this many once, for all seeds; 0 generates one for each game


@settings
class EvalConfig:
    every: Size = 5  # epochs
    early: Count = 0  # one more validation, after this epoch
    validation_episodes: Size = 32
    test_episodes: Size = 500


@settings
class RunConfig(AgentConfig):
    env: ProblemConfig = AimConfig()
    train_env: TrainEnvConfig = TrainEnvConfig()
    eval: EvalConfig = EvalConfig()

    def __post_init__(self) -> None:
        super().__post_init__()
        make_agent(self.env, self)  # refuses an agent that does not play this problem
        if self.env.budget == 0:
            raise InputError("env.budget is 0, which leaves nothing to learn")
        if self.train_env.generator and not isinstance(self.env, AimConfig):
            raise InputError(f"train_env.generator is for aim, not for {self.env.problem}")

    def training_env(self, real_nodes: int) -> ProblemConfig:
        """`real_nodes` is the size of `env`'s instances, which a file may decide."""
        env, wanted = self.env, self.train_env
        if wanted.num_nodes:
            for_budget = real_nodes * wanted.min_budget // env.budget
            size = min(real_nodes, max(wanted.num_nodes, for_budget))
            if size < real_nodes:
                env = env.resized(size, real_nodes)
        if wanted.generator and isinstance(env, AimConfig):
            env = dataclasses.replace(env, generator=wanted.generator)
        return env


def follow_map(env: dict[str, Any], given: list[str]) -> None:
    """Lets a map's file set those of an environment's fields that the user did not."""
    if env.get("problem") == "sop" and env.get("instance"):
        env |= {k: v for k, v in settings_of_map(env["instance"]).items() if k not in given}
