"""A real case of a problem, as a campaign needs it: on the host, and in the user's own units.

An `Env` is a benchmark, compiled and fixed. A case adds what real work brings: values, exclusions,
hard limits and distances of any kind. Tests hold each problem's two sets of rules together.
"""

import abc
import dataclasses
from collections.abc import Callable
from typing import Any, ClassVar, Generic, NamedTuple, Self, TypeVar, dataclass_transform

import numpy as np
import pydantic

from envs.readers.labels import Labels
from envs.rules import Instance, State
from envs.support.validation import Count, Horizon, Json, Size

# (case, morning, its own randomness) -> today's picks, in order.
Planner = Callable[[Any, Any, np.random.Generator], list[int]]
Axes = Any  # matplotlib's, which is slow to import


@dataclasses.dataclass(frozen=True)
class Morning:
    """What the states of all cases share."""

    day: int  # from 0
    budget_left: int
    score: float  # so far


MorningT = TypeVar("MorningT", bound=Morning)


class Outcome(NamedTuple):
    """What a user says happened on one day, by node."""

    picks: list[int]
    joined: list[int]
    declined: list[int]
    profits: dict[int, float]


class Benchmark(NamedTuple):
    """The benchmark problem that is nearest to a case, on which compiled policies can play."""

    settings: Json
    instance: Instance
    nodes: np.ndarray  # the case's node for each of the benchmark's
    state_of: Callable[[Any], State]  # a morning


@dataclass_transform(frozen_default=True, kw_only_default=True)
def case_fields(cls: Any) -> Any:
    """Like `settings`, for fields that may be arrays. A case is equal only to itself."""
    config = pydantic.ConfigDict(arbitrary_types_allowed=True, allow_inf_nan=False)
    return pydantic.dataclasses.dataclass(cls, frozen=True, kw_only=True, eq=False, config=config)


@case_fields
class Case(abc.ABC, Generic[MorningT]):
    problem: ClassVar[str]
    source: ClassVar[Any]  # the class of what its file is read as
    # By name. Each takes `quick`, which is true in simulations, where it should search less.
    planners: ClassVar[dict[str, Callable[[bool], Planner]]]
    families: ClassVar[dict[str, list[str]]] = {}  # names that stand for the best of some planners

    horizon: Horizon
    budget: Count
    daily_cap: Size | None = None

    # The rules.

    @abc.abstractmethod
    def first_morning(self) -> Morning: ...

    @abc.abstractmethod
    def draw_chance(self, random: np.random.Generator) -> np.ndarray:
        """All the chance of one simulation. More days or budget leave its beginning as it is."""

    @abc.abstractmethod
    def simulate_day(self, morning: MorningT, picks: list[int], chance: np.ndarray) -> Morning:
        """The next morning, after legal picks."""

    @property
    @abc.abstractmethod
    def simulations(self) -> int:
        """How many simulations compare planners here at a fair cost: 1 if there is no chance."""

    def days_left(self, morning: Morning) -> int:
        return self.horizon - morning.day

    def most_today(self, morning: Morning) -> int:
        return min(morning.budget_left, self.daily_cap or morning.budget_left)

    def made_legal(self, morning: MorningT, picks: list[int]) -> list[int]:
        return picks[: self.most_today(morning)]

    def budget_binds(self, morning: MorningT) -> bool:
        return True

    def extended(self, budget: int = 0, days: int = 0) -> Self:
        return dataclasses.replace(self, budget=self.budget + budget, horizon=self.horizon + days)

    # What a campaign asks.

    options: ClassVar[list[str]]  # what a user may set, beside the horizon, budget and daily cap
    set_up: ClassVar[Callable[..., "Case"]]  # (source, labels, **options)
    from_benchmark: ClassVar[Callable[..., "Case"]]  # (env, instance)
    morning_of: ClassVar[Callable[..., Morning]]  # (a benchmark's state)
    draw_report: ClassVar[Callable[..., None]]  # (axes, report)

    @abc.abstractmethod
    def as_benchmark(self) -> Benchmark: ...

    @abc.abstractmethod
    def candidates(self) -> list[str]:
        """The policies that `auto` compares. The favourite comes first."""

    @abc.abstractmethod
    def observe(self, morning: MorningT, outcome: Outcome, labels: Labels) -> tuple[Morning, Json]:
        """The next morning, and what to store of the day beside its picks."""

    def describe(self, morning: MorningT, picks: list[int], labels: Labels) -> str:
        count = len(picks)
        return f"{count} pick{'s' * (count != 1)}. That leaves {morning.budget_left - count}."

    def day_facts(self, morning: MorningT, picks: list[int], labels: Labels) -> Json:
        """What a report says of a day beside its picks."""
        return {}

    def report_facts(self, labels: Labels) -> Json:
        return {}
