"""The settings of one offline run."""

from arl import AgentConfig, PlanConfig
from envs.ogbench.tasks import Task, find_task
from envs.support.stored_run import StoredRun
from envs.support.validation import Count, InputError, Json, Size, settings

KIND = "arl-train"
NO_TASK = "none"


@settings
class TrainConfig:
    epochs: Size = 1000
    updates: Size = 1000  # an epoch, which is one line of metrics


@settings
class EvalConfig:
    every: Size = 100  # epochs
    validation_episodes: Count = 20  # from random starts to random goals
    episodes_per_goal: Size = 20  # in the test
    max_steps: Count = 0  # cut episodes short, for trials; 0 keeps the environment's limit


@settings
class RunConfig(AgentConfig):
    task: str = "pointmaze-medium-navigate-v0"  # or `none`, for data without an environment
    train: TrainConfig = TrainConfig()
    eval: EvalConfig = EvalConfig()

    def __post_init__(self) -> None:
        if self.task != NO_TASK:
            find_task(self.task)
        if self.agent == "iql" and self.value_steps > 1:
            raise InputError("value_steps must be 1 for iql, whose critic values a single action")

    @property
    def ogbench_task(self) -> Task | None:
        return None if self.task == NO_TASK else find_task(self.task)


@settings
class PlanRunConfig(PlanConfig):
    task: str = "cube-double-play-v0"  # or `none`, with an environment of one's own
    train: TrainConfig = TrainConfig(epochs=30)
    eval: EvalConfig = EvalConfig(every=15)

    def __post_init__(self) -> None:
        if self.task != NO_TASK:
            find_task(self.task)

    @property
    def ogbench_task(self) -> Task | None:
        return None if self.task == NO_TASK else find_task(self.task)


def config_class(values: Json) -> type[RunConfig] | type[PlanRunConfig]:
    """The `plan` agent shares no network or loss with the others, so it has its own settings."""
    plans = "search" in values
    if plans != (values.get("agent") == "plan"):
        raise InputError("the agent `plan` and the preset --config=arl:plan only go together")
    return PlanRunConfig if plans else RunConfig


def stored_config(run: StoredRun) -> RunConfig | PlanRunConfig:
    return run.read_config(KIND, config_class(run.read_settings(KIND)))
