"""The settings of our agents. The presets `tuned` hold the values that we use."""

from typing import Annotated, Literal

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
    Unread,
    unread_because,
)


@settings
class ValueConfig(HighConfig):
    """The subgoals, and the value network that judges where a rollout ends."""

    subgoals: Annotated[int, Field(ge=1, le=4096)] = 2
    # `patience.py` explains the first kind of subgoal. With `opening`, subgoal z starts the day
    # with the low level's z-th best pick.
    differ_in: Literal["patience", "opening"] = "patience"
    value_weight: NonNegative = 1.0  # The weight of the value head's loss.
    target_rollouts: Size = 4  # The rollouts that a value target averages.
    target_rate: Fraction = 0.2  # The rate of the target network's moving average.


@settings
class HalvingConfig:
    """Sequential halving over plans, each a subgoal with a budget. A simulation is one rollout."""

    simulations: Size = 64
    considered: Size = 8  # The number of plans that are compared.
    value_nats: NonNegative = 20.0  # What a unit of return in one rollout adds to a plan's logit.


@settings
class ExploringHalvingConfig(HalvingConfig):
    uniform_mix: Fraction = 0.5  # The part of the prior that is fixed, and not learned.
    exploration: Fraction = 0.25  # The part of self-play's days that may play a runner-up.


@settings
class ScheduleConfig:
    """The evolution strategy that learns the budget schedule."""

    noise: Positive = 0.15  # The deviation of the perturbations in the first epoch.
    final_noise: Positive = 0.02
    rate: NonNegative = 0.3  # The size of the first step, as a part of the noise.
    # The schedule stays even for these epochs, since with a bad low level it is best not to pick.
    warmup_epochs: Count = 16


@settings
class CreditConfig(LowConfig):
    """The low level, with our defaults in place of the paper's."""

    target: Literal["bellman", "credit"] = "credit"
    sees_budget: bool = False
    copy_every: Count = 0


@settings
class RolloutConfig(HierarchicalConfig):
    """What our agents share."""

    high: ValueConfig = ValueConfig()
    low: CreditConfig = CreditConfig()
    search: HalvingConfig = HalvingConfig()

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.low.learned:
            raise InputError(f"{self.agent} needs a low level that is learned")
        if self.low.look_ahead != self.low.sees_budget:
            raise InputError(f"{self.agent} needs low.sees_budget to be the same as low.look_ahead")
        if self.learns_patience and self.low.look_ahead:
            raise InputError("low.look_ahead needs high.differ_in=opening, or one subgoal")

    @property
    def learns_patience(self) -> bool:
        return self.high.subgoals > 1 and self.high.differ_in == "patience"

    def unread(self) -> Unread:
        if not self.learns_patience:
            return super().unread()
        names = ("target", "keep_subgoal", "night_discount", "replay_picks")
        reason = "the subgoals differ in patience, which has a target of its own"
        return ExploringConfig.unread(self.low) | unread_because(reason, "low", *names)


@settings
class RolloutSearchConfig(RolloutConfig):
    agent: str = "rollout-search"
    search: ExploringHalvingConfig = ExploringHalvingConfig()
    # The value learns from twin games if picks change the rewards by less than this part.
    twins_below: NonNegative = 0.5
    shortcuts_above: Count = 100  # With more nodes than this, decisions save work. 0 is never.


@settings
class EvenPatientConfig(RolloutSearchConfig):
    agent: str = "even-patient"

    def unread(self) -> Unread:
        return super().unread() | {"search": "it does not search"}


@settings
class BudgetScheduleConfig(RolloutConfig):
    agent: str = "budget-schedule"
    schedule: ScheduleConfig = ScheduleConfig()

    @property
    def needs_values(self) -> bool:
        return self.search.considered > 1 or self.learns_patience

    def unread(self) -> Unread:
        if self.needs_values:
            return super().unread()
        reason = "search.considered is 1, so it neither searches nor learns values"
        names = sorted({*vars(self.high)} - {"subgoals", "subgoal_size", "differ_in"})
        search = unread_because(reason, "search", "simulations", "value_nats")
        return super().unread() | unread_because(reason, "high", *names) | search
