"""A case is a user's own instance with its rules, in NumPy and in the user's units.

An `Env` is a compiled benchmark. A case adds what real work brings: money, opening hours,
exclusions and any distances. It never imports JAX, which takes longer to start than most plans.
"""

import abc
import dataclasses
import math
from collections.abc import Sequence
from typing import Any, ClassVar, Generic, NamedTuple, Protocol, Self, TypeVar, dataclass_transform

import numpy as np
import pydantic
from numpy.random import Generator

from envs.readers.options import ReadOptions
from envs.support.validation import Count, Horizon, InputError, Json, Size
from goalzero.campaign.checker import Verdict
from goalzero.campaign.labels import Labels

Plan = Sequence[list[int]]  # today's picks in order, then those of any later days that are planned

AUTO = "auto"  # the policy that stands for the best of a case's candidates
EXTRA_SHARE = 0.2  # a report tries adding this share of the money, the picks or the days


@dataclasses.dataclass(frozen=True, eq=False)
class CaseState:
    """The state at the start of a day. Each kind of case adds its own fields."""

    day: int  # from 0
    budget_left: int
    score: float
    _: dataclasses.KW_ONLY
    picks_used: int = 0
    plan: Plan = ()  # the latest plan, from today on
    plan_is_current: bool = False  # whether everything has gone as that plan assumed


StateT = TypeVar("StateT", bound=CaseState)


class Planner(Protocol):
    def __call__(self, case: Any, state: Any, rng: Generator, origin: Any = None) -> Plan:
        """Inside a simulation, `origin` is the state it began in, and a planner may search less."""


class Outcome(NamedTuple):
    """What a user says happened on one day, with nodes as indices."""

    picks: list[int]
    activated: list[int]
    declined: list[int]
    profits: dict[int, float]


@dataclass_transform(frozen_default=True, kw_only_default=True)
def case_fields(cls: Any) -> Any:
    """Makes a validated dataclass that may hold arrays. Campaign files store its fields by name."""
    config = pydantic.ConfigDict(
        arbitrary_types_allowed=True, allow_inf_nan=False, defer_build=True
    )
    return pydantic.dataclasses.dataclass(cls, frozen=True, kw_only=True, eq=False, config=config)


@case_fields
class Case(abc.ABC, Generic[StateT]):
    problem: ClassVar[str]
    source: ClassVar[Any]  # the class that the user's file is read as
    options: ClassVar[list[str]]  # what `start` takes
    amendable: ClassVar[list[str]]  # what `amend` takes
    file_amendment: ClassVar[str]  # the amendment that names a file like the source
    planners: ClassVar[dict[str, Planner]]
    families: ClassVar[tuple[str, ...]] = ()  # each stands for the best planner with its prefix
    simple_rule: ClassVar[str]  # the planner that does what people would do by hand
    plans_ahead: ClassVar[bool]  # whether a plan covers all the days left, or today alone

    horizon: Horizon
    budget: Count
    daily_cap: Size | None = None
    uncapped: bool = False  # the user gave no budget, so it is as large as can be used

    # The rules, which each kind's rules.py completes.

    @abc.abstractmethod
    def initial_state(self) -> StateT: ...

    @abc.abstractmethod
    def draw_chance(self, rng: Generator) -> Any:
        """Draws all the chance of one simulation. A longer horizon only appends to the draw."""

    @abc.abstractmethod
    def simulate_day(self, state: StateT, picks: list[int], chance: Any) -> StateT: ...

    @abc.abstractmethod
    def simulation_counts(self) -> tuple[int, int]:
        """The runs that compare planners (1 without chance), and the most for a forecast."""

    def days_left(self, state: CaseState) -> int:
        return self.horizon - state.day

    def most_today(self, state: CaseState) -> int:
        return min(state.budget_left, self.daily_cap or state.budget_left)

    def made_legal(self, state: StateT, picks: list[int]) -> list[int]:
        return picks[: self.most_today(state)]

    def budget_binds(self, state: StateT) -> bool:
        return not self.uncapped

    def extras(self, state: StateT) -> list[tuple[Json, Json]]:
        """What a user could ask for more of: each as a report shows it, and as changed fields."""
        picks, days = (math.ceil(EXTRA_SHARE * n) for n in (self.budget or 1, self.horizon))
        more_picks = {"budget": picks}, {"budget": self.budget + picks}
        more_days = {"days": days}, {"horizon": self.horizon + days}
        return [more_picks, more_days] if self.budget_binds(state) else [more_days]

    # What a campaign asks, which each kind's case.py completes.

    @classmethod
    @abc.abstractmethod
    def from_source(cls, source: Any, labels: Labels, options: Json) -> Self:
        """The case that a file implies. It removes the options that only say how to take it."""

    @abc.abstractmethod
    def with_options(
        self, state: StateT, labels: Labels, options: Json, reading: ReadOptions
    ) -> tuple[Self, Labels]:
        """Applies the options of `start` or of `amend`. The labels' notes say what was read."""

    @abc.abstractmethod
    def carry_over(self, state: StateT, before: Self) -> StateT:
        """Turns a state of the case before an amendment into a state of this case."""

    def check(self, state: StateT, labels: Labels) -> None:
        """Refuses a case, new or amended, that cannot go on from this state."""
        if self.horizon < state.day:
            raise InputError(f"horizon={self.horizon}: day {state.day} is already observed")
        if not self.uncapped and self.budget < state.picks_used:
            used = f"{state.picks_used} picks are used"
            raise InputError(f"budget={self.budget}: it counts from day 1, and {used}")

    @abc.abstractmethod
    def check_plan(self, state: StateT, plan: Plan) -> Verdict: ...

    def completed(self, state: StateT, plan: Plan, planner: Planner, rng: Generator) -> Plan:
        """Lets the planner add the later days, where plans cover them."""
        return plan

    @abc.abstractmethod
    def observe(self, state: StateT, outcome: Outcome, labels: Labels) -> tuple[StateT, Json]:
        """Returns the next state, and what to store of the day beside its picks."""

    def informed_by(self, state: StateT) -> Self:
        """The case to plan on and to simulate, with what the real days so far have taught."""
        return self

    @abc.abstractmethod
    def candidates(self, state: StateT) -> list[str]:
        """The policies that `auto` compares. The favourite comes first."""

    @abc.abstractmethod
    def ignored_by(self, policy: str) -> str | None:
        """Names a rule of this case that the policy cannot respect, if there is one."""

    def keeps_plan(self, policy: str) -> bool:
        """Whether the policy plans all days at once, so that its plan stands until news comes."""
        return False

    @abc.abstractmethod
    def describe(self, state: StateT, picks: list[int], labels: Labels) -> str:
        """One line on what these picks would take today."""

    @abc.abstractmethod
    def explain(self, state: StateT, picks: list[int], labels: Labels, rng: Generator) -> Json:
        """The reasons for today's picks, as `Campaign.explain` returns them."""

    @abc.abstractmethod
    def day_facts(self, state: StateT, picks: list[int], labels: Labels) -> Json:
        """What a report says of one day beside its picks."""

    def facts(self, state: StateT, labels: Labels) -> Json:
        """What a report says of the case as a whole."""
        return {}

    def accounts(self, state: StateT) -> Json:
        """The money that is spent and left, where the case has any."""
        return {}

    def fields(self) -> Json:
        return {field.name: getattr(self, field.name) for field in dataclasses.fields(self)}

    def fields_in(self, state: StateT) -> Json:
        """The fields, with what the days so far have changed in them."""
        return self.fields()


def pop_marks(
    options: Json, on: str, off: str, mask: np.ndarray | None, labels: Labels
) -> np.ndarray:
    """Removes two opposite lists, such as `excluded` and `included`, and returns the new mask."""
    marked, cleared = (labels.mask(options.pop(name, ())) for name in (on, off))
    mask = np.zeros_like(marked) if mask is None else mask
    labels.refuse(np.flatnonzero(marked & cleared), f"cannot be both {on} and {off}")
    labels.refuse(np.flatnonzero(cleared & ~mask), f"is not {on}")
    return (mask | marked) & ~cleared


def plural(count: int, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"
