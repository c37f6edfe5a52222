"""The sections of settings that several agents share. The defaults are the paper's, for AIM."""

from typing import Any, Literal

import jax.numpy as jnp
from jax import Array

from envs.support.validation import (
    Count,
    Fraction,
    InputError,
    NonNegative,
    Positive,
    Size,
    settings,
    unknown,
)

# The fields or sections that cannot act under a config's other settings, each with the reason.
Unread = dict[str, str]


class Section:
    """A section of settings in which some fields switch others off."""

    def unread(self) -> Unread:
        raise NotImplementedError


def unread_because(reason: str, section: str, *names: str) -> Unread:
    return {f"{section}.{name}": reason for name in names}


@settings
class TorsoConfig:
    """A message-passing network."""

    width: Size = 128
    layers: Count = 2
    residual: bool = False  # Embed the nodes first, and let each layer add to them.
    two_way: bool = False  # Also send messages backwards along each edge.
    reach_hops: Count = 0  # Add the inputs log(1 + the weight of all walks of 1 to n hops).
    reach_last: bool = False  # Give those inputs to the last layer too.
    pooled: bool = False  # Give each layer the mean and the maximum over all nodes.
    standardise: bool = False  # Scale each input to mean 0 and deviation 1 under random play.


@settings
class OptimiserConfig:
    """Adam, with a cosine schedule."""

    learning_rate: Positive = 1e-3
    final_rate: Fraction = 1.0  # The last learning rate, as a part of the first.
    weight_decay: NonNegative = 1e-5
    max_grad_norm: Positive = 5.0


@settings
class UpdatesConfig:
    """How a network is trained."""

    updates: Size = 32  # The number in each epoch.
    batch: Size = 8
    optimiser: OptimiserConfig = OptimiserConfig()


@settings
class EpochsConfig:
    epochs: Size = 50
    games: Size = 16  # The number in each epoch.


@settings
class TrainConfig(EpochsConfig):
    replay_games: Size = 1000
    discount: Fraction = 0.997

    def __post_init__(self) -> None:
        if self.games > self.replay_games:
            raise InputError(f"games ({self.games}) is above replay_games ({self.replay_games})")


@settings
class HeadsConfig(UpdatesConfig):
    """A latent state, and the heads that predict from it."""

    latent: Size = 128
    hidden: Size = 256
    reward_unit: Positive = 1.0  # The heads' unit, as a part of the problem's return scale.


@settings
class HighConfig(HeadsConfig):
    """What the high level of every hierarchical agent has."""

    encoder: TorsoConfig = TorsoConfig()
    subgoal_size: Size = 32


@settings
class ExploringConfig(UpdatesConfig, Section):
    """A network that picks ε-greedily, and learns from replay with a target network."""

    torso: TorsoConfig = TorsoConfig()
    epsilon: Fraction = 0.9
    final_epsilon: Fraction = 0.05
    epsilon_decay: Fraction = 0.995  # The factor for each update.
    target_rate: Fraction = 0.01  # The rate of the target network's moving average.
    copy_every: Count = 0  # If above 0, copy to the target network after this many updates instead.
    replay_picks: Size = 10_000

    def epsilon_in(self, epoch: Array) -> Array:
        decayed = self.epsilon * self.epsilon_decay ** (epoch * self.updates)
        return jnp.maximum(self.final_epsilon, decayed)

    def target_rates(self, epoch: Array) -> Array:
        """[updates] How far the target network moves after each update of this epoch."""
        if not self.copy_every:
            return jnp.full(self.updates, self.target_rate)
        made = epoch * self.updates + jnp.arange(self.updates) + 1
        return jnp.where(made % self.copy_every == 0, 1.0, 0.0)

    def unread(self) -> Unread:
        return {"low.target_rate": "low.copy_every is above 0"} if self.copy_every else {}


@settings
class LowTorsoConfig(TorsoConfig):
    reach_last: bool = True


@settings
class LowConfig(ExploringConfig):
    """The Q-network that picks nodes (Section 4.4)."""

    torso: LowTorsoConfig = LowTorsoConfig()
    hidden: Size = 256
    copy_every: Count = 100
    sees_globals: bool = True  # If not, it is told neither the day nor any part of the budget.
    sees_budget: bool = True  # If not, its picks do not depend on today's budget.
    learned: bool = True  # If not, the problem's `fixed_picks` stands in for the network.
    # `bellman` is Eq. 4. `credit` is ours: it regresses on what each pick adds to the return.
    target: Literal["bellman", "credit"] = "bellman"
    keep_subgoal: bool = True  # Bootstrap under the same subgoal even past the end of the day.
    candidates: Size = 1  # The nodes that get a `credit` target in each state.
    candidate_noise: NonNegative = 1.0  # The temperature at which those are drawn.
    credit_samples: Size = 1  # The draws of chance that a target averages.
    level_weight: Fraction = 1.0  # The weight of the mean error over a state's candidates.
    look_ahead: bool = False  # Add the value of the day's remaining picks to the credit.
    night_discount: Fraction = 0.0  # With `look_ahead`, also add this part of the next day's value.

    def unread(self) -> Unread:
        if not self.learned:
            return unread_because(
                "low.learned is false", "low", *sorted({*vars(self)} - {"learned"})
            )
        unread = super().unread()
        if self.target == "bellman":
            names = ("candidates", "candidate_noise", "credit_samples", "night_discount")
            return unread | unread_because("low.target is bellman", "low", *names)
        if not self.look_ahead:
            unread["low.night_discount"] = "low.look_ahead is false"
        return unread | {"low.keep_subgoal": "low.target is credit"}


_CONFIG_TYPES: dict[str, type["AgentConfig"]] = {}


@settings
class AgentConfig:
    """Each agent has a subclass of this, which holds only the fields that the agent reads.

    `AgentConfig(agent=NAME, ...)` gives an instance of that subclass, as `pathlib.Path` does.
    """

    agent: str = "goalzero"
    train: EpochsConfig = EpochsConfig()

    def __init_subclass__(cls) -> None:
        if "agent" in vars(cls):
            _CONFIG_TYPES[cls.agent] = cls

    def __new__(cls, agent: str = "goalzero", **fields: Any) -> Any:
        return super().__new__(config_type(agent) if cls is AgentConfig else cls)

    def __post_init__(self) -> None:
        """A subclass checks here that its sections fit together."""

    def unread(self) -> Unread:
        sections = (each for each in vars(self).values() if isinstance(each, Section))
        return {key: reason for section in sections for key, reason in section.unread().items()}


def config_type(agent: str) -> type[AgentConfig]:
    if agent not in _CONFIG_TYPES:
        raise unknown("agent", agent, _CONFIG_TYPES)
    return _CONFIG_TYPES[agent]


@settings
class HierarchicalConfig(AgentConfig):
    train: TrainConfig = TrainConfig()
    low: LowConfig = LowConfig()
