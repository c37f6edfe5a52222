"""ARL's settings. The defaults are the paper's Table 5, with the giant mazes' row of Table 6."""

import math
from typing import Annotated, Literal

from pydantic import Field

from envs.support.validation import Fraction, InputError, NonNegative, Positive, Size, settings

AgentName = Literal["iql", "hiql1vr", "hiql2v", "hiql2vr", "arli", "arle"]
OpenFraction = Annotated[float, Field(gt=0, lt=1)]


@settings
class MlpConfig:
    width: Size = 1024
    layers: Size = 4


@settings
class GoalMix:
    """How often a goal is the state itself, a later one of its trajectory, or any in the data."""

    current: Fraction
    trajectory: Fraction
    random: Fraction
    geometric: bool  # later states by the discount, or else uniformly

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

    by_index: bool = False  # only the very same row counts
    at_next_state: bool = False  # reaching the goal at s′ counts too
    maze_radius: NonNegative = 0.0  # 0 keeps the environment's


@settings
class GraphSearchConfig:
    """Test-time graph search (TTGS, arXiv 2510.07257). Lengths are in steps."""

    enabled: bool = False
    states: Annotated[int, Field(ge=2, le=20_000)] = 4000
    edge_length: Positive = 24.0  # τ: longer edges cost exponentially more
    reach: Positive = 48.0  # the farthest that a waypoint may be
    replan_every: Size = 50


@settings
class AgentConfig:
    agent: AgentName = "arli"

    value_net: MlpConfig = MlpConfig()
    actor_net: MlpConfig = MlpConfig()
    option_net: MlpConfig = MlpConfig(width=512, layers=3)
    option_size: Size = 10

    batch: Size = 1024
    learning_rate: Positive = 3e-4
    target_rate: Fraction = 0.005
    discount: OpenFraction = 0.995
    waypoint_steps: Size = 25  # n
    expectile: OpenFraction = 0.7  # of the hierarchical agents
    flat_expectile: OpenFraction = 0.9  # of IQL

    flat_actor: ActorConfig = ActorConfig(loss="ddpgbc", alpha=0.1)
    low_actor: ActorConfig = ActorConfig()
    high_actor: ActorConfig = ActorConfig()

    value_goals: GoalMix = GoalMix(current=0.2, trajectory=0.5, random=0.3, geometric=False)
    low_value_goals: GoalMix = GoalMix(current=0.1, trajectory=0.85, random=0.05, geometric=True)
    actor_goals: GoalMix = GoalMix(current=0.0, trajectory=0.5, random=0.5, geometric=True)
    low_goals_use_high_discount: bool = False
    reward: RewardConfig = RewardConfig()

    # Not in the paper.
    clip_options: bool = False  # ARLe: clip the high level's output, and do not normalise it again
    value_steps: Size = 1  # k: one backup of the high-level value spans this many steps
    graph_search: GraphSearchConfig = GraphSearchConfig()
    standardise: bool = False  # observations, by the dataset's mean and deviation
    value_scale: Positive = 1.0  # multiplies the outputs of values and critics
    final_rate: Fraction = 1.0  # as a part of the first learning rate, reached on a cosine

    @property
    def low_discount(self) -> float:
        return 1 - 1 / self.waypoint_steps
