"""GoalZero's settings.

The defaults have the figures of the paper's Tables 4 and 5, for AIM. They never change, since a
stored run that lacks a field must keep its behaviour. The preset `paper` sets the rest.
"""

from typing import Annotated, Literal

import jax.numpy as jnp
from jax import Array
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


@settings
class TorsoConfig:
    """A message-passing network."""

    width: Size = 128
    layers: Count = 2
    residual: bool = False  # embed the nodes first, then let each layer add to them
    two_way: bool = False  # also send messages backwards along each edge
    reach_hops: Count = 0  # extra inputs: log(1 + weight of the walks of 1..n hops)
    reach_last: bool = False  # the last layer gets those inputs too
    pooled: bool = False  # in each layer, a node also hears the mean and the most of all nodes
    standardise: bool = False  # give each input the mean 0 and deviation 1 of random play


@settings
class OptimiserConfig:
    """Adam."""

    learning_rate: Positive = 1e-3
    final_rate: Fraction = 1.0  # the last rate over the first; a cosine joins them
    weight_decay: NonNegative = 1e-5
    max_grad_norm: Positive = 5.0


@settings
class TrainConfig:
    epochs: Size = 50
    games: Size = 16  # in each epoch
    replay_games: Size = 1000
    discount: Fraction = 0.997

    def __post_init__(self) -> None:
        if self.games > self.replay_games:
            raise InputError(f"games ({self.games}) is above replay_games ({self.replay_games})")


@settings
class HighConfig:
    """The world model and its MuZero losses."""

    encoder: TorsoConfig = TorsoConfig()
    latent: Size = 128
    hidden: Size = 256  # of the heads
    subgoals: Annotated[int, Field(ge=2, le=4096)] = 32
    subgoal_size: Size = 32
    reward_bins: Annotated[int, Field(ge=1, le=4096)] = 51  # 1 makes the reward a scalar
    reward_unit: Positive = 1.0  # as a part of the problem's return scale
    shaping: bool = False  # learn rewards and values relative to a linear fit
    unroll: Size = 5
    td_steps: Size = 10
    # How an unroll's losses add up. `summed` squares the value's errors in return scales and a
    # scalar reward's in budgets, and `raw` squares both in the problem's own units.
    errors: Literal["mean", "summed", "raw"] = "mean"
    consistency_weight: NonNegative = 1.0
    value_weight: NonNegative = 1.0
    updates: Size = 32  # in each epoch
    batch: Size = 8
    optimiser: OptimiserConfig = OptimiserConfig()


@settings
class GeometryConfig:
    """Pull, push and order (Eq. 1)."""

    pull_weight: NonNegative = 0.1
    push_weight: NonNegative = 0.1
    order_weight: NonNegative = 0.1
    cap: NonNegative = 0.1  # κ
    margin_decay: NonNegative = 1e-4  # λ_m
    min_margin: NonNegative = 0.1
    max_margin: NonNegative = 2.0
    fixed_margin: bool = False  # variant D: κ times a day's average budget, for every subgoal
    pull_batch: Size = 8

    def __post_init__(self) -> None:
        if self.min_margin > self.max_margin:
            raise InputError(f"min_margin is above max_margin ({self.max_margin:g})")


@settings
class SearchConfig:
    # `puct` and `gumbel` search a learned model, and `rehearsal` the problem's own rules.
    # `dqn` is variant F: no model, and no search.
    kind: Literal["puct", "gumbel", "rehearsal", "dqn"] = "puct"
    simulations: Size = 150
    uniform_mix: Fraction = 0.5  # the part of every prior that is uniform
    detours: Fraction = 0.0  # the part of self-play's days that take a random other subgoal
    # PUCT only.
    scale_q: bool = False  # by the tree's range; an unvisited subgoal gets its siblings' mean
    c_init: NonNegative = 2.5
    dirichlet_alpha: Positive = 0.3
    dirichlet_fraction: Fraction = 0.3
    temperature: NonNegative = 1.0
    final_temperature: NonNegative = 1.0
    # Gumbel only: the nats that one unit of value adds to a subgoal's logit, roughly.
    value_nats: NonNegative = 50.0


@settings
class RehearsalConfig:
    """For `search.kind=rehearsal`. A simulation is one night after one plan."""

    subgoals: Annotated[int, Field(ge=1, le=4096)] = 2
    # Subgoals are levels of patience, or else subgoal z opens the day with the z-th best pick.
    # With openings, or with one subgoal, the low level keeps to `low.target`.
    differ_in: Literal["patience", "opening"] = "patience"
    considered: Size = 8  # the plans that are tried, each a subgoal with a budget
    value_nats: NonNegative = 20.0  # what a unit of value on one night adds to a plan's logit
    target_nights: Size = 4  # the nights that a value's target averages


@settings
class PaceConfig:
    """For `search.kind=rehearsal`: a schedule that twin games learn, as the search's prior."""

    learned: bool = False  # self-play then follows the pace, and does not search
    noise: Positive = 0.15  # by which twins' paces differ from it, in the first epoch
    final_noise: Positive = 0.02
    rate: NonNegative = 0.3  # the first step's size, as a part of the noise


@settings
class BudgetConfig:
    """The budget actor-critic (Section 4.3, Appendix G)."""

    prior: Literal["linear", "geometric", "none"] = "linear"
    share: Literal["left", "first"] = "left"  # the even share of what is left, or always K/T
    clip_prior: bool = False  # no subgoal aims at more than is left
    apart: bool = False  # learn in raw returns, with gradients that are kept and clipped apart
    by_subgoal: bool = True  # false in variant B
    span: Annotated[float, Field(ge=1)] = 3.0  # the last subgoal's budget, in even shares
    max_shift: NonNegative = 3.0  # the nats that the head may add to the prior, or take from it
    entropy: NonNegative = 0.01  # β
    final_entropy: NonNegative = 0.01
    warmup_epochs: Count = 3
    target_rate: Fraction = 0.05
    batch: Size = 8
    sample_in_evaluation: bool = True

    def __post_init__(self) -> None:
        if not self.by_subgoal and self.prior != "none":
            raise InputError("by_subgoal=false needs prior=none, since a prior follows the subgoal")


@settings
class LowConfig:
    """The Q-network that picks nodes (Section 4.4)."""

    torso: TorsoConfig = TorsoConfig()
    hidden: Size = 256
    sees_globals: bool = True  # if not, it knows neither the day nor any budget
    learned: bool = True  # if not, the problem's `fixed_picks` stands in for the network
    target: Literal["bellman", "credit"] = "bellman"
    keep_subgoal: bool = False  # `bellman` only: bootstrap under it even past the day's end
    # `credit`, and a rehearsal's patient targets.
    candidates: Size = 1  # nodes that are given a target in each state
    candidate_noise: NonNegative = 1.0  # the temperature at which they are drawn
    credit_samples: Size = 1  # draws of chance that are averaged
    look_ahead: bool = False  # `credit` only: add the value of the day's remaining picks
    night_discount: Fraction = 0.0  # with `look_ahead`, also add this part of the next day's value
    level_weight: Fraction = 1.0  # the weight of the error that a state's candidates share

    epsilon: Fraction = 0.9
    final_epsilon: Fraction = 0.05
    epsilon_decay: Fraction = 0.995  # for each update
    target_rate: Fraction = 0.01
    copy_every: Count = 0  # updates between copies to the target network, in place of that rate
    replay_picks: Size = 10_000
    updates: Size = 32  # in each epoch
    batch: Size = 8
    optimiser: OptimiserConfig = OptimiserConfig()

    def epsilon_in(self, epoch: Array) -> Array:
        decayed = self.epsilon * self.epsilon_decay ** (epoch * self.updates)
        return jnp.maximum(self.final_epsilon, decayed)


@settings
class GoalZeroConfig:
    """`even-learned` is the control: the same low level under even budgets, with no search."""

    agent: str = "goalzero"
    train: TrainConfig = TrainConfig()
    high: HighConfig = HighConfig()
    geometry: GeometryConfig = GeometryConfig()
    search: SearchConfig = SearchConfig()
    rehearsal: RehearsalConfig = RehearsalConfig()
    pace: PaceConfig = PaceConfig()
    budget: BudgetConfig = BudgetConfig()
    low: LowConfig = LowConfig()

    def __post_init__(self) -> None:
        if self.rehearses and not self.low.learned:
            raise InputError("search.kind=rehearsal needs a low level that is learned")
        if self.learns_patience and self.low.look_ahead:
            raise InputError("low.look_ahead needs rehearsal.differ_in=opening, or one subgoal")

    @property
    def rehearses(self) -> bool:
        return self.search.kind == "rehearsal" and self.agent in ("goalzero", "even-learned")

    @property
    def learns_pace(self) -> bool:
        return self.rehearses and self.pace.learned and self.agent == "goalzero"

    @property
    def subgoals(self) -> int:
        return self.rehearsal.subgoals if self.rehearses else self.high.subgoals

    @property
    def learns_patience(self) -> bool:
        return self.rehearses and self.subgoals > 1 and not self.varies_opening

    @property
    def varies_opening(self) -> bool:
        return self.rehearses and self.rehearsal.differ_in == "opening"

    @property
    def tells_budget(self) -> bool:
        """If the low level is not told the day's budget, one run of it serves every budget."""
        return not self.rehearses or self.low.look_ahead
