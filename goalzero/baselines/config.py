"""The baselines' settings."""

from typing import Annotated

from pydantic import Field

from envs.support.validation import Fraction, NonNegative, Size, settings
from goalzero.core.config import (
    AgentConfig,
    EpochsConfig,
    ExploringConfig,
    HeadsConfig,
    HierarchicalConfig,
    HighConfig,
    TorsoConfig,
    Unread,
)
from goalzero.paper.config import Bins, BudgetConfig, BudgetPriorConfig, SearchConfig, Subgoals


@settings
class SubgoalsConfig:
    subgoals: Subgoals = 32
    subgoal_size: Size = 32


@settings
class EvenLearnedConfig(HierarchicalConfig):
    agent: str = "even-learned"
    high: SubgoalsConfig = SubgoalsConfig()
    budget: BudgetPriorConfig = BudgetPriorConfig()


@settings
class SubgoalValuesConfig(HighConfig):
    subgoals: Subgoals = 32


@settings
class SubgoalDqnConfig(HierarchicalConfig):
    agent: str = "subgoal-dqn"
    high: SubgoalValuesConfig = SubgoalValuesConfig()
    budget: BudgetConfig = BudgetConfig()


@settings
class BudgetValuesConfig(HighConfig):
    shaping: bool = False  # Learn the returns relative to a linear fit.


@settings
class BudgetRangeConfig:
    span: Annotated[float, Field(ge=1)] = 3.0  # The largest budget, in even shares.


@settings
class WakeSleepConfig:
    sleep: Annotated[float, Field(ge=0, lt=1)] = 0.5  # The part of training with even budgets.
    epsilon: Fraction = 0.3  # The high level's exploration on waking. It falls linearly to 0.
    own_target: bool = False  # In place of Eq. 4, a pick earns what it adds to that day's reward.


@settings
class WsOptionConfig(HierarchicalConfig):
    agent: str = "ws-option"
    high: BudgetValuesConfig = BudgetValuesConfig()
    budget: BudgetRangeConfig = BudgetRangeConfig()
    ws_option: WakeSleepConfig = WakeSleepConfig()

    def unread(self) -> Unread:
        if self.low.target == "credit":
            return super().unread() | {"ws_option.own_target": "low.target is credit"}
        return super().unread()


@settings
class DiscountedConfig(EpochsConfig):
    discount: Fraction = 0.997


@settings
class DqnConfig(ExploringConfig):
    hidden: Size = 256


@settings
class FlatDqnConfig(AgentConfig):
    agent: str = "flat-dqn"
    train: DiscountedConfig = DiscountedConfig()
    low: DqnConfig = DqnConfig()

    def unread(self) -> Unread:
        return super().unread() | {"low.torso.standardise": "it takes its inputs as they are"}


@settings
class StepModelConfig(HeadsConfig):
    reward_bins: Bins = 51
    unroll: Size = 5
    consistency_weight: NonNegative = 1.0


@settings
class MuZeroConfig(StepModelConfig):
    subgoals: Subgoals = 32  # The number of actions that a search considers.
    td_steps: Size = 10
    value_weight: NonNegative = 1.0


@settings
class NodeEncoderConfig:
    torso: TorsoConfig = TorsoConfig()
    replay_picks: Size = 10_000


@settings
class FlatMuZeroConfig(AgentConfig):
    agent: str = "flat-muzero"
    train: DiscountedConfig = DiscountedConfig()
    high: MuZeroConfig = MuZeroConfig()
    search: SearchConfig = SearchConfig()
    low: NodeEncoderConfig = NodeEncoderConfig()


@settings
class BehaviourConfig:
    codes: Size = 4  # The number of categorical variables in a goal's code.
    classes: Size = 4  # The number of classes of each.
    code_weight: NonNegative = 0.01  # The weight of the codes' divergence from uniform ones.
    days_imagined: Size = 2
    rollouts: Size = 8  # The number imagined from each replayed state.
    candidates: Size = 32  # The number of nodes that an imagined worker chooses among.
    td_lambda: Fraction = 0.95
    entropy: NonNegative = 0.01
    novelty_weight: NonNegative = 0.1  # The manager's reward for what the autoencoder cannot code.
    task_weight: NonNegative = 0.0  # How much of the problem's reward the worker gets.


@settings
class DirectorConfig(AgentConfig):
    """`high` is the world model, and `low` trains the manager and the worker."""

    agent: str = "director"
    train: DiscountedConfig = DiscountedConfig()
    high: StepModelConfig = StepModelConfig()
    low: ExploringConfig = ExploringConfig()
    director: BehaviourConfig = BehaviourConfig()


@settings
class BreedingConfig:
    population: Annotated[int, Field(ge=2, le=100_000)] = 32
    tournament: Size = 3
    mutation_rate: Fraction = 0.3  # The chance that a gene mutates.
    mutation_size: NonNegative = 0.3  # The deviation of a mutation, in the gene's logarithm.


@settings
class GeneticConfig(AgentConfig):
    agent: str = "ga"
    genetic: BreedingConfig = BreedingConfig()
