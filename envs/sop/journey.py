"""Routes on a user's map: SOP, in their units and with their distances."""

import dataclasses
import functools

import numpy as np

from envs.case import Case, Morning, case_fields
from envs.support.validation import InputError, NonNegative

_SIMULATIONS = 6
_TOLERANCE = 1e-6  # of the largest distance, by which rounding may carry a day past its limit


@dataclasses.dataclass(frozen=True)
class JourneyMorning(Morning):
    profits: np.ndarray  # [N]
    unvisited: np.ndarray  # [N] never the depot
    city: int  # where the day starts


@case_fields
class Journey(Case[JourneyMorning]):
    """A day starts where the last one ended, and the last ends at the depot."""

    problem = "sop"

    distances: np.ndarray  # [N, N]
    positions: np.ndarray  # [N, 2]
    profits: np.ndarray  # [N] the depot's counts from the start
    degrees: np.ndarray | None = None  # [N, 2] longitude and latitude, if the user gave those
    depot: int = 0
    limit: NonNegative | None = None  # on a day's length
    penalty: NonNegative | None = None  # for each unit of length past it; None makes it hard
    drift: NonNegative = 0.0  # the most that a profit moves in a night
    profit_floor: NonNegative = 0.0
    crowding: NonNegative = 0.0  # times (a day's places − 1)²
    home_each_night: bool = False

    def __post_init__(self) -> None:
        if self.penalty is not None and self.limit is None:
            raise InputError("a penalty needs a limit on the day's length")

    def first_morning(self) -> JourneyMorning:
        return JourneyMorning(
            day=0,
            budget_left=self.budget,
            score=float(self.profits[self.depot]),
            profits=self.profits,
            unvisited=np.arange(self.profits.size) != self.depot,
            city=self.depot,
        )

    def draw_chance(self, random: np.random.Generator) -> np.ndarray:
        return random.uniform(-self.drift, self.drift, (self.horizon, self.profits.size))

    def simulate_day(
        self, morning: JourneyMorning, picks: list[int], chance: np.ndarray
    ) -> JourneyMorning:
        following = self.end_day(morning, picks)
        if not self.drift:
            return following
        drifted = np.maximum(morning.profits + chance[morning.day], self.profit_floor)
        return dataclasses.replace(following, profits=drifted)

    def end_day(self, morning: JourneyMorning, picks: list[int]) -> JourneyMorning:
        unvisited = morning.unvisited.copy()
        unvisited[picks] = False
        reward = morning.profits[picks].sum() - self.crowding * max(len(picks) - 1, 0) ** 2
        reward -= (self.penalty or 0) * self.excess(self.length(morning, picks))
        return JourneyMorning(
            day=morning.day + 1,
            budget_left=morning.budget_left - len(picks),
            score=morning.score + float(reward),
            profits=morning.profits,
            unvisited=unvisited,
            city=self.stops(morning, picks)[-1],
        )

    def stops(self, morning: JourneyMorning, picks: list[int]) -> list[int]:
        homeward = self.home_each_night or self.days_left(morning) == 1
        return [morning.city, *picks, *[self.depot] * homeward]

    def length(self, morning: JourneyMorning, picks: list[int]) -> float:
        stops = self.stops(morning, picks)
        return float(self.distances[stops[:-1], stops[1:]].sum())

    def excess(self, length: float) -> float:
        if self.limit is None or length <= self.limit + _TOLERANCE * self.span:
            return 0.0
        return length - self.limit

    def way_home(self, morning: JourneyMorning) -> list[int] | None:
        """The fewest places, one a day, through which the depot is in reach under a hard limit."""
        if self.limit is None or self.penalty is not None:
            return []
        limit = self.limit + _TOLERANCE * self.span
        before, frontier = {morning.city: morning.city}, [morning.city]
        for _ in range(min(self.days_left(morning), morning.budget_left + 1)):
            if near := [city for city in frontier if self.distances[city, self.depot] <= limit]:
                way = near[:1]
                while way[-1] != morning.city:
                    way.append(before[way[-1]])
                return way[-2::-1]
            starts, ends = np.nonzero((self.distances[frontier] <= limit) & morning.unvisited)
            ends, first = np.unique(ends, return_index=True)
            steps = {int(e): frontier[s] for s, e in zip(starts[first], ends, strict=True)}
            frontier = [city for city in steps if city not in before]
            before = steps | before
        return None

    def made_legal(self, morning: JourneyMorning, picks: list[int]) -> list[int]:
        """The longest beginning of the picks that keeps a hard limit, today and on the way home."""
        picks = picks[: self.most_today(morning)]
        if self.limit is None or self.penalty is not None:
            return picks
        for end in range(len(picks), -1, -1):
            if not self.excess(self.length(morning, picks[:end])):
                following = self.end_day(morning, picks[:end])
                if following.day == self.horizon or self.way_home(following) is not None:
                    return picks[:end]
        return (self.way_home(morning) or [])[:1]

    def budget_binds(self, morning: JourneyMorning) -> bool:
        return bool(morning.budget_left < morning.unvisited.sum())

    @functools.cached_property
    def span(self) -> float:
        return float(self.distances.max()) or 1.0

    @property
    def simulations(self) -> int:
        return _SIMULATIONS if self.drift and self.horizon > 1 else 1
