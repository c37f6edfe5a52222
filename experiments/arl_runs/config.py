"""The settings of one offline run."""

from arl import AgentConfig, GraphSearchConfig, PlanConfig
from envs.ogbench.tasks import Task, find_task
from envs.support.stored_run import StoredRun
from envs.support.validation import Count, InputError, Json, NonNegative, Size, settings

KIND = "arl-train"
NO_TASK = "none"


@settings
class TrainConfig:
    epochs: Size = 1000
    updates: Size = 1000  # So many updates make an epoch, which writes one line of metrics.


@settings
class EvalConfig:
    every: Size = 100  # The number of epochs between validations and checkpoints.
    validation_episodes: Count = 20  # These go from random starts to random goals.
    episodes_per_goal: Size = 20  # The test has five goals.
    max_steps: Count = 0  # This cuts episodes short, for trials. 0 keeps the environment's limit.


@settings
class _TaskConfig:
    task: str = "pointmaze-medium-navigate-v0"  # `none` stands for data of one's own.
    train: TrainConfig = TrainConfig()
    eval: EvalConfig = EvalConfig()

    def __post_init__(self) -> None:
        if self.task != NO_TASK:
            find_task(self.task)

    @property
    def ogbench_task(self) -> Task | None:
        return None if self.task == NO_TASK else find_task(self.task)


@settings
class RunConfig(_TaskConfig, AgentConfig):
    graph_search: GraphSearchConfig = GraphSearchConfig()

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.agent == "iql" and self.value_steps > 1:
            raise InputError("value_steps must be 1 for iql, whose critic values a single action")


@settings
class PlanRunConfig(_TaskConfig, PlanConfig):
    task: str = "cube-double-play-v0"
    train: TrainConfig = TrainConfig(epochs=30)
    eval: EvalConfig = EvalConfig(every=15)
    # Adds noise to the data, the observations and the goals, as a share of each entry's deviation.
    sensor_noise: NonNegative = 0.0


def config_class(values: Json) -> type[RunConfig] | type[PlanRunConfig]:
    """The `plan` agent shares no network or loss with the others, so it has its own settings."""
    plans = "search" in values
    if plans != (values.get("agent") == "plan"):
        raise InputError("the agent `plan` and the preset --config=arl:plan only go together")
    return PlanRunConfig if plans else RunConfig


def stored_config(run: StoredRun) -> RunConfig | PlanRunConfig:
    return run.read_config(KIND, config_class(run.read_settings(KIND)))


def why_unread(config: RunConfig | PlanRunConfig, key: str, has_variant: bool) -> str | None:
    """Says why the field `key` has no effect on a run, or returns None if it has one."""
    # A user's variant may read any of the agent's fields.
    is_unread = any(f"{key}.".startswith(f"{name}.") for name in config.unread_fields())
    if is_unread and not has_variant:
        return f"the agent {config.agent}, as it is configured, does not read it"
    if isinstance(config, PlanRunConfig):
        return None
    searches, task = config.graph_search.enabled, config.ogbench_task
    if key.startswith("graph_search.") and key != "graph_search.enabled" and not searches:
        return "graph_search.enabled is off"
    if key == "reward.maze_radius" and (config.reward.by_index or not (task and task.is_maze)):
        return "only the success rule of a maze reads it"
    return None
