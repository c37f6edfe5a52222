"""A real case of a problem, as a campaign needs it: on the host, and in the user's own units.

An `Env` is a benchmark, compiled and fixed. A case adds what real work brings: money, hours,
exclusions and distances of any kind. Tests hold each problem's two sets of rules together.
Nothing that a case needs imports JAX, which takes longer to start than most plans take to make.
"""

import abc
import dataclasses
import math
from collections.abc import Callable, Sequence
from typing import Any, ClassVar, Generic, NamedTuple, Self, TypeVar, dataclass_transform

import numpy as np
import pydantic

from envs.readers.options import ReadOptions
from envs.support.validation import Count, Horizon, InputError, Json, Size
from goalzero.campaign.labels import Labels

Days = Sequence[list[int]]  # today's picks in order, then those of any later days that are planned
Planner = Callable[[Any, Any, np.random.Generator], Days]  # (case, morning, its own randomness)
Axes = Any  # matplotlib's, which is slow to import

AUTO = "auto"  # the policy that stands for the best of a case's candidates
MORE = 0.2  # the part of the money, the budget or the days that a report tries adding


@dataclasses.dataclass(frozen=True, eq=False)
class CaseState:
    """What the states of all cases share."""

    day: int  # from 0
    budget_left: int
    score: float  # so far
    _: dataclasses.KW_ONLY
    asked: int = 0  # picks used so far
    plan: Days = ()  # the latest, from today on
    settled: bool = False  # whether nothing has happened since that calls for a new one

    @property
    def planned_today(self) -> list[int]:
        return self.plan[0] if self.plan else []


MorningT = TypeVar("MorningT", bound=CaseState)


class Outcome(NamedTuple):
    """What a user says happened on one day, by node."""

    picks: list[int]
    joined: list[int]
    declined: list[int]
    profits: dict[int, float]


class Benchmark(NamedTuple):
    """The benchmark problem that is nearest to a case, on which compiled policies can play."""

    settings: Json
    instance: Any
    nodes: np.ndarray  # the case's node for each of the benchmark's
    state_of: Callable[[Any], Any]  # the benchmark's state for a morning


@dataclass_transform(frozen_default=True, kw_only_default=True)
def case_fields(cls: Any) -> Any:
    """Like `settings`, for fields that may be arrays. A case is equal only to itself."""
    config = pydantic.ConfigDict(
        arbitrary_types_allowed=True, allow_inf_nan=False, defer_build=True
    )
    return pydantic.dataclasses.dataclass(cls, frozen=True, kw_only=True, eq=False, config=config)


@case_fields
class Case(abc.ABC, Generic[MorningT]):
    problem: ClassVar[str]
    source: ClassVar[Any]  # the class of what its file is read as
    # By name. Each takes the morning on which simulations begin, or None for a real plan.
    # In simulations a planner may search less.
    planners: ClassVar[dict[str, Callable[[Any], Planner]]]
    families: ClassVar[tuple[str, ...]] = ()  # each stands for the best planner that starts so
    simple_rule: ClassVar[str]  # the planner that does what people would do without us

    horizon: Horizon
    budget: Count
    daily_cap: Size | None = None
    uncapped: bool = False  # the user gave no budget, so it is as large as can be used

    # The rules.

    @abc.abstractmethod
    def first_morning(self) -> CaseState: ...

    @abc.abstractmethod
    def draw_chance(self, random: np.random.Generator) -> Any:
        """All the chance of one simulation. More days or budget leave its beginning as it is."""

    @abc.abstractmethod
    def simulate_day(self, morning: MorningT, picks: list[int], chance: Any) -> CaseState:
        """The next morning, after legal picks."""

    @property
    @abc.abstractmethod
    def simulations(self) -> int:
        """How many simulations compare planners here at a fair cost: 1 if there is no chance."""

    @property
    def most_simulations(self) -> int:
        """How many a forecast can afford, if it is still unsure."""
        return self.simulations

    def days_left(self, morning: CaseState) -> int:
        return self.horizon - morning.day

    def most_today(self, morning: CaseState) -> int:
        return min(morning.budget_left, self.daily_cap or morning.budget_left)

    def made_legal(self, morning: MorningT, picks: list[int]) -> list[int]:
        return picks[: self.most_today(morning)]

    def budget_binds(self, morning: MorningT) -> bool:
        return not self.uncapped

    def extras(self, morning: MorningT) -> list[Json]:
        """What a user could ask for more of, as arguments of `extended`."""
        picks = {"budget": max(math.ceil(MORE * self.budget), 1)}
        return [*[picks] * self.budget_binds(morning), {"days": math.ceil(MORE * self.horizon)}]

    def extended(self, budget: int = 0, days: int = 0) -> Self:
        return dataclasses.replace(self, budget=self.budget + budget, horizon=self.horizon + days)

    # What a campaign asks.

    options: ClassVar[list[str]]  # what a user may set, beside the horizon, budget and daily cap
    amendable: ClassVar[list[str]]  # and what they may change later
    addition: ClassVar[str]  # the amendment that is a file like the source
    set_up: ClassVar[Callable[..., tuple["Case", Labels]]]  # (source, options, encoding)
    from_benchmark: ClassVar[Callable[..., "Case"]]  # (env, instance)
    morning_of: ClassVar[Callable[..., CaseState]]  # (a benchmark's state)
    draw_report: ClassVar[Callable[..., None]]  # (axes, report)

    @abc.abstractmethod
    def as_benchmark(self) -> Benchmark: ...

    @abc.abstractmethod
    def candidates(self, morning: MorningT) -> list[str]:
        """The policies that `auto` compares. The favourite comes first."""

    @abc.abstractmethod
    def ignored_by(self, policy: str) -> str | None:
        """What this case has that the policy cannot respect, if anything."""

    def keeps_plan(self, policy: str) -> bool:
        """Whether the policy plans all the days at once, so its plan stands until news comes."""
        return False

    @abc.abstractmethod
    def observe(
        self, morning: MorningT, outcome: Outcome, labels: Labels
    ) -> tuple[CaseState, Json]:
        """The next morning, and what to store of the day beside its picks."""

    @abc.abstractmethod
    def amend(
        self, morning: MorningT, labels: Labels, options: Json, reading: ReadOptions
    ) -> tuple[Self, Labels]:
        """The case from this morning on, and its labels, whose notes say what was read."""

    @abc.abstractmethod
    def carried(self, morning: MorningT, before: Self) -> CaseState:
        """A morning of the case before an amendment, as one of this case."""

    @abc.abstractmethod
    def describe(self, morning: MorningT, picks: list[int], labels: Labels) -> str:
        """One line on what these picks would take today."""

    @abc.abstractmethod
    def explain(
        self, morning: MorningT, picks: list[int], labels: Labels, random: np.random.Generator
    ) -> Json:
        """Under `reasons`, each pick's gain, cost and next best choice; and more on the day."""

    def day_facts(self, morning: MorningT, picks: list[int], labels: Labels) -> Json:
        """What a report says of a day beside its picks."""
        return {}

    def accounts(self, morning: MorningT) -> Json:
        """What has been spent and what is left, beside picks."""
        return {}

    def outlook(self, morning: MorningT, labels: Labels) -> Json:
        """What is out of reach from this morning on."""
        return {}

    def report_facts(self, labels: Labels) -> Json:
        return {}

    def fields(self) -> Json:
        return {field.name: getattr(self, field.name) for field in dataclasses.fields(self)}

    def check_amended(self, morning: CaseState) -> None:
        """The past must still fit in."""
        if self.horizon < morning.day:
            raise InputError(f"horizon={self.horizon}: day {morning.day} is already observed")
        if not self.uncapped and self.budget < morning.asked:
            raise InputError(
                f"budget={self.budget}: it counts from day 1, and {morning.asked} picks are used"
            )


def exclusions(was: np.ndarray | None, labels: Labels, options: Json) -> np.ndarray:
    """[N] Takes `excluded` and `included` out of the options, and applies them."""
    out, back = (labels.mask(options.pop(name, ())) for name in ("excluded", "included"))
    was = np.zeros_like(out) if was is None else was
    labels.refuse(np.flatnonzero(out & back), "cannot be both excluded and included")
    labels.refuse(np.flatnonzero(back & ~was), "is not excluded")
    return (was | out) & ~back


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
