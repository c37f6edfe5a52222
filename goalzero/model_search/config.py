"""The settings of `model-search`. The preset `learned-model` holds the values that we use."""

from typing import Annotated

from pydantic import Field

from envs.support.validation import (
    Count,
    Fraction,
    InputError,
    NonNegative,
    Positive,
    Size,
    settings,
)
from goalzero.core.config import (
    ExploringConfig,
    HierarchicalConfig,
    HighConfig,
    LowConfig,
    TorsoConfig,
    Unread,
    unread_because,
)


@settings
class ModelConfig:
    """The learned model of what a pick and a night do to the observation."""

    torso: TorsoConfig = TorsoConfig(width=32, layers=1, residual=True)
    hidden: Size = 32
    # The number of ways in which a night can change each node, and the whole. With one code, the
    # model is deterministic, and predicts the average night.
    codes: Annotated[int, Field(ge=1, le=64)] = 4
    games: Size = 4  # The replayed games that each update of the model learns from.


@settings
class PriorValueConfig(HighConfig):
    """The subgoals, the prior over plans, and the value of a state."""

    subgoals: Annotated[int, Field(ge=1, le=4096)] = 2
    value_weight: NonNegative = 100.0  # The weight of the value head's loss.
    target_nats: Positive = 50.0  # The prior's target is a softmax of the plans' values times this.
    target_nights: Size = 4  # The imagined nights that a value target averages.
    target_rate: Fraction = 0.2  # The rate of the target network's moving average.


@settings
class TreeConfig:
    """Tree search over plans, each a subgoal with a budget."""

    simulations: Size = 8
    considered: Size = 8  # The number of plans that are compared at the root.
    nights: Size = 32  # The imagined nights over which a plan's value is averaged.
    training_nights: Size = 8  # The same in self-play.
    outcomes: Size = 4  # The tree branches on so many of those nights.
    value_nats: Positive = 25.0  # In play, a unit of value adds this to a plan's log-prior.
    uniform_mix: Fraction = 0.25  # The part of the root's prior that is uniform in self-play.
    exploration: Fraction = 0.25  # The part of self-play's days that may play a runner-up.


@settings
class ImaginedLowConfig(LowConfig):
    """The low level. Its targets come from the model, and `credit_samples` counts their nights."""

    sees_budget: bool = False
    copy_every: Count = 0

    def __post_init__(self) -> None:
        if self.sees_budget or self.look_ahead or not self.learned:
            raise InputError("model-search needs learned=true, sees_budget=false, look_ahead=false")

    def unread(self) -> Unread:
        names = ("target", "keep_subgoal", "night_discount", "replay_picks")
        reason = "the low level's targets come from the learned model"
        return ExploringConfig.unread(self) | unread_because(reason, "low", *names)


@settings
class ModelSearchConfig(HierarchicalConfig):
    agent: str = "model-search"
    model: ModelConfig = ModelConfig()
    high: PriorValueConfig = PriorValueConfig()
    low: ImaginedLowConfig = ImaginedLowConfig()
    search: TreeConfig = TreeConfig()
