"""ARL's settings. The defaults are the paper's Table 5, with the giant mazes' row of Table 6."""

import math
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

AgentName = Literal["iql", "hiql1vr", "hiql2v", "hiql2vr", "arli", "arle"]
OpenFraction = Annotated[float, Field(gt=0, lt=1)]


@settings
class MlpConfig:
    width: Size = 1024
    layers: Size = 4
    relu: bool = False  # It replaces the paper's GELU, which is slower on a CPU.


@settings
class GoalMix:
    """How often a goal is the state itself, a later one of its trajectory, or any in the data."""

    current: Fraction
    trajectory: Fraction
    random: Fraction
    geometric: bool  # Later states are drawn by the discount, or else uniformly.

    def __post_init__(self) -> None:
        if not math.isclose(total := self.current + self.trajectory + self.random, 1, abs_tol=1e-6):
            raise InputError(f"current, trajectory and random add up to {total:g}, not to 1")


@settings
class ActorConfig:
    loss: Literal["awr", "ddpgbc"] = "awr"
    alpha: NonNegative = 3.0


@settings
class RewardConfig:
    """Departures from the environment's own test of success, as in the authors' code."""

    by_index: bool = False  # A goal is reached only at its own row of the data.
    at_next_state: bool = False  # Reaching the goal at s′ counts too.
    maze_radius: NonNegative = 0.0  # 0 keeps the environment's own radius.


@settings
class DistanceConfig:
    """A value that is computed from the distance between the embeddings of state and goal."""

    enabled: bool = False
    net: MlpConfig = MlpConfig(width=64, layers=2)
    size: Size = 16  # The embedding has this many dimensions.


@settings
class WavesConfig:
    """Periodic features of a state, which the distance's encoder and the actors see beside it."""

    count: Count = 0
    frequency: Positive = 0.35  # The deviation of the random frequencies, in cycles a unit.


@settings
class RestConfig:
    """Waypoints where the entries that the success rule reads come to rest, and not n steps on."""

    enabled: bool = False
    steps: Size = 10  # A state is at rest if it reaches the state of so many steps before.
    discount: OpenFraction = 0.9  # V_h's γ for a whole option.
    modes: Size = 12  # The high-level policy is a mixture of so many Gaussians.
    option_noise: Positive = (
        0.3  # Their deviation. The low level trains on options with this noise.
    )
    state_noise: NonNegative = 0.3  # It trains on scaled states with this noise.
    chunk: Size = 4  # It learns to predict so many actions, and plays the first.
    gain: Positive = 1.3  # That action is multiplied by this.


@settings
class AgentConfig:
    agent: AgentName = "arli"

    value_net: MlpConfig = MlpConfig()
    actor_net: MlpConfig = MlpConfig()
    option_net: MlpConfig = MlpConfig(width=512, layers=3)  # φ
    option_size: Size = 10  # d

    batch: Size = 1024
    learning_rate: Positive = 3e-4
    target_rate: Fraction = 0.005
    discount: OpenFraction = 0.995  # γ
    waypoint_steps: Size = 25  # n
    expectile: OpenFraction = 0.7  # τ of the hierarchical agents
    flat_expectile: OpenFraction = 0.9  # τ of IQL

    flat_actor: ActorConfig = ActorConfig(loss="ddpgbc", alpha=0.1)
    low_actor: ActorConfig = ActorConfig()
    high_actor: ActorConfig = ActorConfig()

    value_goals: GoalMix = GoalMix(current=0.2, trajectory=0.5, random=0.3, geometric=False)
    low_value_goals: GoalMix = GoalMix(current=0.1, trajectory=0.85, random=0.05, geometric=True)
    actor_goals: GoalMix = GoalMix(current=0.0, trajectory=0.5, random=0.5, geometric=True)
    low_goals_use_high_discount: bool = False
    reward: RewardConfig = RewardConfig()
    target_option: bool = True  # HIQL1vr's target value reads a target copy of φ.

    # The settings below are our additions. Their defaults give the paper's agents.
    clip_options: bool = False  # ARLe clips the high level's output and does not renormalise it.
    value_steps: Size = 1  # One backup of the high-level value spans this many steps.
    lookahead: Count = 0  # If set, the high advantage is the progress a step over so many steps.
    jitter: Count = 0  # The high-level actor's states are moved by a random stretch of this length.
    standardise: bool = False  # Observations are scaled by the dataset's mean and deviation.
    value_scale: Positive = 1.0  # The outputs of values and critics are multiplied by this.
    final_rate: Fraction = 1.0  # The learning rate falls on a cosine to this part of its start.
    weight_decay: NonNegative = 0.0  # AdamW shrinks the dense layers' kernels by this.
    distance: DistanceConfig = DistanceConfig()  # It replaces the MLP of V_h, or of IQL's V.
    waves: WavesConfig = WavesConfig()
    step_units: bool = False  # Networks that see a goal measure each entry in its typical steps.
    goal_direction: bool = False  # φ and the actor that sees the goal also see its direction.
    critic_through_value: bool = False  # Q_h, or IQL's Q, is the value of a state that it predicts.
    one_value: bool = False  # Both advantages are differences of V_h, with no V_l and no critics.
    rests: RestConfig = RestConfig()

    @property
    def high_discount(self) -> float:
        """The discount of one backup of V_h."""
        return self.rests.discount if self.rests.enabled and self.agent != "iql" else self.discount

    @property
    def low_discount(self) -> float:
        return 1 - 1 / self.waypoint_steps

    @property
    def can_have_one_value(self) -> bool:
        """IQL and HIQL1vr have one already, and HIQL2vr needs V_l to train its φ."""
        return self.agent in ("hiql2v", "arli", "arle")

    def unread_fields(self) -> list[str]:
        """The fields and sections that have no effect on the chosen agent."""
        low_goals = ["low_value_goals", "low_goals_use_high_discount"]
        option = ["option_net", "option_size"]
        unread = self._unread_by_rests()
        if not self.distance.enabled:
            unread += ["distance.net", "distance.size"]
        if self.waves.count == 0:
            unread.append("waves.frequency")
        if self.agent != "hiql1vr" or self.distance.enabled:
            unread.append("target_option")
        if not self.can_have_one_value:
            unread.append("one_value")
        if self.agent == "iql":
            hierarchy = ["waypoint_steps", "expectile", "low_actor", "high_actor", "clip_options"]
            return unread + hierarchy + low_goals + option + ["lookahead", "jitter"]
        unread += ["flat_expectile", "flat_actor"]
        if self.high_actor.loss != "awr":
            unread.append("lookahead")
        if self.agent != "arle":
            unread.append("clip_options")
        if self.agent == "hiql2v" or (self.agent == "hiql1vr" and self.distance.enabled):
            unread += option
        one_value = self.agent == "hiql1vr" or (self.one_value and self.can_have_one_value)
        if one_value and self.low_actor.loss == "awr":
            unread += low_goals
        if one_value and self.high_actor.loss == "awr":
            unread.append("critic_through_value")
        return unread

    def _unread_by_rests(self) -> list[str]:
        own = [f"rests.{name}" for name in vars(self.rests) if name != "enabled"]
        if not self.rests.enabled:
            return own
        unread = ["distance", "waves", "step_units", "goal_direction", "critic_through_value"]
        unread += ["waypoint_steps", "value_steps", "lookahead", "jitter", "one_value"]
        unread += ["low_value_goals", "low_goals_use_high_discount", "target_option"]
        return unread + ["low_actor.loss", "high_actor.loss"] + (own if self.agent == "iql" else [])
