"""GoalZero's settings.

The defaults are the paper's Tables 4 and 5 for AIM, and the authors' code where the paper is
silent. docs/goalzero.md lists those choices. The presets add each problem's own inputs.
"""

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
from goalzero.core.config import HierarchicalConfig, HighConfig, Section, Unread, unread_because

Subgoals = Annotated[int, Field(ge=2, le=4096)]
Bins = Annotated[int, Field(ge=1, le=4096)]


@settings
class WorldModelConfig(HighConfig):
    """The world model and its MuZero losses."""

    subgoals: Subgoals = 32
    reward_bins: Bins = 51  # With one bin, the reward is a scalar.
    unroll: Size = 5
    td_steps: Size = 10
    # How the losses of an unroll combine. `mean` averages them. `summed` adds them, and divides the
    # value's errors by `return_scale` and a scalar reward's by K. `raw` adds them undivided.
    errors: Literal["mean", "summed", "raw"] = "summed"
    consistency_weight: NonNegative = 1.0
    value_weight: NonNegative = 1.0


@settings
class GeometryConfig(Section):
    """The pull, push and order losses (Eq. 1)."""

    pull_weight: NonNegative = 0.1
    push_weight: NonNegative = 0.1
    order_weight: NonNegative = 0.1
    cap: NonNegative = 0.1  # κ
    margin_decay: NonNegative = 1e-4  # λ_m
    min_margin: NonNegative = 0.1
    max_margin: NonNegative = 2.0
    fixed_margin: bool = False  # Variant D: every margin is κ times a day's average budget.
    pull_batch: Size = 8

    def __post_init__(self) -> None:
        if self.min_margin > self.max_margin:
            raise InputError(f"min_margin is above max_margin ({self.max_margin:g})")

    def unread(self) -> Unread:
        bounds = unread_because("the margin is fixed", "geometry", "min_margin", "max_margin")
        return bounds if self.fixed_margin else {}


@settings
class SearchConfig(Section):
    """Tree search (Section 4.1, Appendix C). The paper uses PUCT."""

    kind: Literal["puct", "gumbel"] = "puct"
    simulations: Size = 150
    uniform_mix: Fraction = 0.5  # The part of every prior that is uniform.
    scale_q: bool = True  # Scale Q by the least and the greatest value in the tree.
    c_init: NonNegative = 2.5
    dirichlet_alpha: Positive = 0.3
    dirichlet_fraction: Fraction = 0.3
    temperature: NonNegative = 1.0
    final_temperature: NonNegative = 1.0
    value_nats: NonNegative = 50.0  # Gumbel search adds about this to a logit for a unit of value.

    def unread(self) -> Unread:
        if self.kind == "puct":
            return {"search.value_nats": "search.kind is puct"}
        noise = ("dirichlet_alpha", "dirichlet_fraction", "temperature", "final_temperature")
        return unread_because("search.kind is gumbel", "search", "scale_q", "c_init", *noise)


@settings
class BudgetPriorConfig:
    """Each subgoal aims at its own multiple of the even share of the budget."""

    prior: Literal["linear", "geometric", "none"] = "linear"  # How those multiples are spaced.
    span: Annotated[float, Field(ge=1)] = 3.0  # The largest multiple.


@settings
class BudgetConfig(BudgetPriorConfig, Section):
    """The budget actor-critic (Section 4.3, Appendix G)."""

    share: Literal["left", "first"] = "left"  # The even share of what is left, or always K/T.
    clip_prior: bool = True  # No subgoal aims at more than is left.
    # The actor-critic learns in raw returns, and its gradient does not reach the world model.
    apart: bool = True
    by_subgoal: bool = True  # Variant B does not tell the budget head the subgoal.
    max_shift: NonNegative = 3.0  # The most that the head may add to a logit, or take from it.
    entropy: NonNegative = 0.01  # β
    final_entropy: NonNegative = 0.01
    warmup_epochs: Count = 3  # Budgets are even in these.
    target_rate: Fraction = 0.05  # The rate of the target critic's moving average.
    batch: Size = 40
    sample_in_evaluation: bool = True

    def __post_init__(self) -> None:
        if not self.by_subgoal and self.prior != "none":
            raise InputError("by_subgoal=false needs prior=none, since a prior follows the subgoal")

    def unread(self) -> Unread:
        names = ("span", "share", "clip_prior", "max_shift")
        return unread_because("there is no prior", "budget", *names) if self.prior == "none" else {}


@settings
class GoalZeroConfig(HierarchicalConfig):
    agent: str = "goalzero"
    high: WorldModelConfig = WorldModelConfig()
    geometry: GeometryConfig = GeometryConfig()
    search: SearchConfig = SearchConfig()
    budget: BudgetConfig = BudgetConfig()
