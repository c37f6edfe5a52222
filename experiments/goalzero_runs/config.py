"""The settings of one GoalZero run."""

import dataclasses

from envs import Env, InputError, settings
from envs.problems import PROBLEMS, ProblemField, problem_name
from envs.support.stored_run import StoredRun
from envs.support.validation import Count, Size, naming_bad_setting, validate
from goalzero import AgentConfig
from goalzero.policies.trained import KIND, trained_setting


@settings
class TrainEnvConfig:
    """How the training instances differ from those of `env`, on which the agent is scored."""

    num_nodes: Count = 0  # train on generated instances of at most this size; 0 trains on `env`'s
    min_budget: Count = 0  # but make them large enough to keep this much budget
    generator: str = ""  # for a problem that has this field; empty keeps `env`'s
    pool: Count = 0  # generate this many once, for all seeds; 0 generates one for each game


@settings
class EvalConfig:
    every: Size = 5  # epochs between validations
    early: Count = 0  # one more validation, after this epoch
    validation_episodes: Size = 32
    test_episodes: Size = 500


@settings
class RunConfig(AgentConfig):
    env: ProblemField = PROBLEMS["aim"]
    train_env: TrainEnvConfig = TrainEnvConfig()
    eval: EvalConfig = EvalConfig()

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.env.budget == 0:
            raise InputError("env.budget is 0, which leaves nothing to learn")
        if self.train_env.generator and not hasattr(self.env, "generator"):
            raise InputError(f"train_env.generator is set, but {problem_name(self.env)} has none")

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


def stored_config(run: StoredRun, kind: type[Env] | None) -> RunConfig:
    """A user's problem needs its class, `kind`."""
    values = run.read_settings(KIND) | {"env": trained_setting(run, kind)}
    return validate(RunConfig, values, f"{run.config_file}: config")
