"""Routes on a user's map: SOP, in their units and with their distances and hours."""

import dataclasses
import functools
from typing import Any, Self

import numpy as np

from envs.support.validation import InputError, Json, NonNegative, Positive
from goalzero.campaign.case import Case, CaseState, case_fields
from goalzero.campaign.routing.hours import Hours

_SIMULATIONS = 6
_TOLERANCE = 1e-6  # of the largest distance, by which rounding may carry a day past its limit
_MORE_MINUTES = 60


@dataclasses.dataclass(frozen=True, eq=False)
class RoutingState(CaseState):
    profits: np.ndarray  # [N]
    unvisited: np.ndarray  # [N] never the depot, the end or an excluded place
    city: int  # where the day starts
    visited: frozenset[int] = frozenset()


@case_fields
class RoutingRules(Case[RoutingState]):
    """A day starts where the last one ended, and the last ends at home.

    With `home_each_night`, every day starts at the depot and ends at home instead.
    """

    problem = "sop"

    distances: np.ndarray  # [N, N]
    positions: np.ndarray  # [N, 2]
    profits: np.ndarray  # [N] the depot's counts from the start
    degrees: np.ndarray | None = None  # [N, 2] longitude and latitude, if the user gave those
    depot: int = 0
    end: int | None = None  # home, if that is not the depot
    excluded: np.ndarray | None = None  # [N]
    limit: NonNegative | None = None  # on a day's length
    penalty: NonNegative | None = None  # for each unit of length past it; None makes it hard
    drift: NonNegative = 0.0  # the most that a profit moves in a night
    profit_floor: NonNegative = 0.0
    crowding: NonNegative = 0.0  # times (a day's places − 1)²
    home_each_night: bool = False
    # The fields of `Hours`, if the days follow a clock.
    travel: np.ndarray | None = None
    duration: np.ndarray | None = None
    open: np.ndarray | None = None
    close: np.ndarray | None = None
    shift: tuple[float, float] | None = None
    speed: Positive | None = None  # an hour's distance, if the travel times come from that

    def __post_init__(self) -> None:
        if self.penalty is not None and self.limit is None:
            raise InputError("a penalty needs a limit on the day's length")

    @property
    def home(self) -> int:
        return self.depot if self.end is None else self.end

    @functools.cached_property
    def hours(self) -> Hours | None:
        if self.travel is None:
            return None
        return Hours(*(getattr(self, name) for name in Hours._fields))

    @property
    def hard_limit(self) -> float:
        if self.limit is None or self.penalty is not None:
            return np.inf
        return self.limit + _TOLERANCE * self.span

    @property
    def visitable(self) -> np.ndarray:
        places = np.ones(self.profits.size, bool) if self.excluded is None else ~self.excluded
        places[[self.depot, self.home]] = False
        return places

    def first_morning(self) -> RoutingState:
        return RoutingState(
            day=0,
            budget_left=self.budget,
            score=float(self.profits[self.depot]),
            profits=self.profits,
            unvisited=self.visitable,
            city=self.depot,
        )

    def draw_chance(self, random: np.random.Generator) -> np.ndarray:
        return random.uniform(-self.drift, self.drift, (self.horizon, self.profits.size))

    def simulate_day(
        self, morning: RoutingState, picks: list[int], chance: np.ndarray
    ) -> RoutingState:
        following = self.end_day(morning, picks)
        if not self.drift:
            return following
        drifted = np.maximum(morning.profits + chance[morning.day], self.profit_floor)
        return dataclasses.replace(following, profits=drifted, settled=False)

    def end_day(self, morning: RoutingState, picks: list[int]) -> RoutingState:
        unvisited = morning.unvisited.copy()
        unvisited[picks] = False
        reward = morning.profits[picks].sum() - self.crowding * max(len(picks) - 1, 0) ** 2
        reward -= (self.penalty or 0) * self.excess(self.length(morning, picks))
        return RoutingState(
            day=morning.day + 1,
            budget_left=morning.budget_left - len(picks),
            score=morning.score + float(reward),
            asked=morning.asked + len(picks),
            plan=morning.plan[1:],
            settled=morning.settled and picks == morning.planned_today,
            profits=morning.profits,
            unvisited=unvisited,
            city=self.depot if self.home_each_night else self.stops(morning, picks)[-1],
            visited=morning.visited | {*picks},
        )

    def ends_at_home(self, morning: RoutingState) -> bool:
        return self.home_each_night or self.days_left(morning) == 1

    def stops(self, morning: RoutingState, picks: list[int]) -> list[int]:
        return [morning.city, *picks, *[self.home] * self.ends_at_home(morning)]

    def length(self, morning: RoutingState, picks: list[int]) -> float:
        stops = self.stops(morning, picks)
        return float(self.distances[stops[:-1], stops[1:]].sum())

    def within_limit(self, length: Any) -> Any:
        """For one length or many."""
        return length <= (np.inf if self.limit is None else self.limit + _TOLERANCE * self.span)

    def excess(self, length: float) -> float:
        return 0.0 if self.limit is None or self.within_limit(length) else length - self.limit

    def fits(self, morning: RoutingState, picks: list[int]) -> bool:
        """Whether today's route keeps a hard limit and all hours."""
        on_time = not (self.hours and self.hours.late(self.stops(morning, picks), len(picks)))
        return on_time and self.length(morning, picks) <= self.hard_limit

    @functools.cached_property
    def near_home(self) -> np.ndarray:
        """[N] From where one day is enough to get home."""
        near = self.distances[:, self.home] <= self.hard_limit
        if hours := self.hours:
            near &= hours.within_shift(hours.shift[0] + hours.travel[:, self.home])
        return near

    def way_home(self, morning: RoutingState) -> list[int] | None:
        """The fewest places, one a day, through which home is in reach."""
        before, frontier = {morning.city: morning.city}, [morning.city]
        for _ in range(min(self.days_left(morning), morning.budget_left + 1)):
            if near := [city for city in frontier if self.near_home[city]]:
                way = near[:1]
                while way[-1] != morning.city:
                    way.append(before[way[-1]])
                return way[-2::-1]
            hops = (self.distances[frontier] <= self.hard_limit) & morning.unvisited
            if self.hours:
                hops &= np.isfinite(self.hours.finish(frontier, self.hours.shift[0]))
            starts, ends = np.nonzero(hops)
            ends, first = np.unique(ends, return_index=True)
            steps = {int(e): frontier[s] for s, e in zip(starts[first], ends, strict=True)}
            frontier = [city for city in steps if city not in before]
            before = steps | before
        return None

    def made_legal(self, morning: RoutingState, picks: list[int]) -> list[int]:
        """The longest beginning of the picks that fits, today and on the way home."""
        picks = picks[: self.most_today(morning)]
        for end in range(len(picks), -1, -1):
            if self.fits(morning, picks[:end]) and (
                self.ends_at_home(morning)
                or self.way_home(self.end_day(morning, picks[:end])) is not None
            ):
                return picks[:end]
        return [] if self.home_each_night else (self.way_home(morning) or [])[:1]

    def budget_binds(self, morning: RoutingState) -> bool:
        return bool(morning.budget_left < morning.unvisited.sum())

    def extras(self, morning: RoutingState) -> list[Json]:
        return super().extras(morning) + [{"minutes": _MORE_MINUTES}] * bool(self.hours)

    def extended(self, budget: int = 0, days: int = 0, minutes: float = 0) -> Self:
        shift = self.shift and (self.shift[0], self.shift[1] + minutes)
        return dataclasses.replace(super().extended(budget, days), shift=shift)

    @functools.cached_property
    def span(self) -> float:
        return float(self.distances.max()) or 1.0

    @property
    def simulations(self) -> int:
        return _SIMULATIONS if self.drift and self.horizon > 1 else 1
