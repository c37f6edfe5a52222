"""The settings that the baselines add to GoalZero's. docs/baselines.md says which each reads."""

from typing import Annotated, Literal

from pydantic import Field

from envs.support.validation import Fraction, InputError, NonNegative, Size, settings
from goalzero.config import GoalZeroConfig


@settings
class WsOptionConfig:
    # The part of training in which budgets are even.
    sleep: Annotated[float, Field(ge=0, lt=1)] = 0.5
    epsilon: Fraction = 0.3  # the high level's exploration on waking; it falls linearly to 0
    # In place of GoalZero's `bellman` target, a pick earns what it adds to that day's reward.
    own_target: bool = True


@settings
class DirectorConfig:
    codes: Size = 4  # categorical variables in a goal's code
    classes: Size = 4  # of each
    code_weight: NonNegative = 0.01  # weighs the codes' divergence from uniform ones
    days_imagined: Size = 2
    rollouts: Size = 8  # episodes imagined from each replayed state
    candidates: Size = 32  # the nodes that an imagined worker chooses among
    td_lambda: Fraction = 0.95
    entropy: NonNegative = 0.01
    novelty_weight: NonNegative = 0.1  # the manager's reward for what the autoencoder cannot code
    task_weight: NonNegative = 0.0  # how much of the problem's reward the worker gets


@settings
class GeneticConfig:
    population: Annotated[int, Field(ge=2, le=100_000)] = 32
    tournament: Size = 3
    mutation_rate: Fraction = 0.3  # the chance that a gene mutates
    mutation_size: NonNegative = 0.3  # the deviation of a mutation, in the gene's logarithm


@settings
class AgentConfig(GoalZeroConfig):
    agent: Literal[
        "goalzero", "even-learned", "ws-option", "flat-dqn", "flat-muzero", "director", "ga"
    ] = "goalzero"
    ws_option: WsOptionConfig = WsOptionConfig()
    director: DirectorConfig = DirectorConfig()
    genetic: GeneticConfig = GeneticConfig()

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.agent == "flat-muzero" and self.search.kind == "dqn":
            raise InputError("search.kind=dqn leaves flat-muzero no search; use puct or gumbel")

    @property
    def wake_epoch(self) -> int:
        """The first epoch, from 0, in which the high level acts. Only WS-option starts asleep."""
        return int(self.ws_option.sleep * self.train.epochs) if self.agent == "ws-option" else 0

    @property
    def has_high_level(self) -> bool:
        return self.agent in ("goalzero", "ws-option")
