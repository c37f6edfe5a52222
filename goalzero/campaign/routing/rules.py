"""The rules of routes on a user's map: SOP in their units, with their distances and hours."""

import dataclasses
import functools
from typing import Any

import numpy as np
from numpy.random import Generator

from envs.support.validation import InputError, Json, NonNegative, Positive
from goalzero.campaign.case import Case, CaseState, case_fields
from goalzero.campaign.routing.hours import Hours

Routes = list[list[int]]  # the places of each day, in order

_SIMULATIONS = 6
_TOLERANCE = 1e-6  # of the largest distance, by which rounding may carry a day past its limit
_EXTRA_MINUTES = 60  # which a report tries adding to the shift and to home's hours
_REQUIRED = 2_000  # the worth of a required place, in sums of all profits


@dataclasses.dataclass(frozen=True, eq=False)
class RoutingState(CaseState):
    profits: np.ndarray  # [N]
    unvisited: np.ndarray  # [N] never the depot, the end or an excluded place
    location: int  # where the day starts
    visited: frozenset[int] = frozenset()


@case_fields
class RoutingRules(Case[RoutingState]):
    """A day starts where the last one ended, and the last ends at home.

    With `home_each_night`, every day starts at the depot and ends at home instead. On an
    `open_route`, no day has to end at home.
    """

    problem = "sop"

    distances: np.ndarray  # [N, N]
    positions: np.ndarray  # [N, 2]
    profits: np.ndarray  # [N] the depot's profit counts from the start
    degrees: np.ndarray | None = None  # [N, 2] longitude and latitude, if the user gave those
    has_coordinates: bool = True  # without them, the positions and distances are all 0
    depot: int = 0
    end: int | None = None  # home, if that is not the depot
    excluded: np.ndarray | None = None  # [N]
    required: np.ndarray | None = None  # [N]
    limit: NonNegative | None = None  # on a day's length
    penalty: NonNegative | None = None  # for each unit past the limit; None makes the limit hard
    drift: NonNegative = 0.0  # the most that a profit moves in a night
    profit_floor: NonNegative = 0.0
    crowding: NonNegative = 0.0  # a day of k places costs this times (k − 1)²
    home_each_night: bool = False
    open_route: bool = False
    # These are as in `Places`, if the days follow a clock.
    travel: np.ndarray | None = None
    duration: np.ndarray | None = None
    open: np.ndarray | None = None
    close: np.ndarray | None = None
    shift: tuple[float, float] | None = None
    daily_hours: bool = True  # a benchmark's windows do not come again every 24 hours
    speed: Positive | None = None  # distance an hour, if the travel times come from that

    def __post_init__(self) -> None:
        if self.penalty is not None and self.limit is None:
            raise InputError("a penalty needs a limit on the day's length")
        if self.open_route and self.end is not None:
            raise InputError("an open route has no end; give --end or --open_route, not both")
        if not self.has_coordinates and (self.limit, self.speed) != (None, None):
            raise InputError("a limit or a speed needs coordinates; use --travel and --shift")

    @property
    def home(self) -> int:
        return self.depot if self.end is None else self.end

    @functools.cached_property
    def hours(self) -> Hours | None:
        return None if self.travel is None else Hours(self)

    @property
    def hard_limit(self) -> float:
        if self.limit is None or self.penalty is not None:
            return np.inf
        return self.limit + _TOLERANCE * self.diameter

    @property
    def visitable(self) -> np.ndarray:
        places = np.ones(self.profits.size, bool) if self.excluded is None else ~self.excluded
        places[[self.depot, self.home]] = False
        return places

    def initial_state(self) -> RoutingState:
        score = float(self.profits[self.depot])
        return RoutingState(0, self.budget, score, self.profits, self.visitable, self.depot)

    def draw_chance(self, rng: Generator) -> np.ndarray:
        return rng.uniform(-self.drift, self.drift, (self.horizon, self.profits.size))

    def simulate_day(
        self, state: RoutingState, picks: list[int], chance: np.ndarray
    ) -> RoutingState:
        following = self.end_day(state, picks)
        if not self.drift:
            return following
        drifted = np.maximum(state.profits + chance[state.day], self.profit_floor)
        return dataclasses.replace(following, profits=drifted, plan_is_current=False)

    def end_day(self, state: RoutingState, picks: list[int]) -> RoutingState:
        unvisited = state.unvisited.copy()
        unvisited[picks] = False
        reward = state.profits[picks].sum() - self.crowding * max(len(picks) - 1, 0) ** 2
        reward -= (self.penalty or 0) * self.excess(self.length(state, picks))
        return RoutingState(
            day=state.day + 1,
            budget_left=state.budget_left - len(picks),
            score=state.score + float(reward),
            picks_used=state.picks_used + len(picks),
            plan=state.plan[1:],
            plan_is_current=state.plan_is_current and picks == next(iter(state.plan), []),
            profits=state.profits,
            unvisited=unvisited,
            location=self.depot if self.home_each_night else self.stops(state, picks)[-1],
            visited=state.visited | {*picks},
        )

    def ends_at_home(self, state: RoutingState) -> bool:
        return not self.open_route and (self.home_each_night or self.days_left(state) == 1)

    def stops(self, state: RoutingState, picks: list[int]) -> list[int]:
        return [state.location, *picks] + ([self.home] if self.ends_at_home(state) else [])

    def length(self, state: RoutingState, picks: list[int]) -> float:
        stops = self.stops(state, picks)
        return float(self.distances[stops[:-1], stops[1:]].sum())

    def within_limit(self, length: Any) -> Any:
        """Takes one length, or an array of them."""
        return length <= (np.inf if self.limit is None else self.limit + _TOLERANCE * self.diameter)

    def excess(self, length: float) -> float:
        return 0.0 if self.limit is None or self.within_limit(length) else length - self.limit

    def fits(self, state: RoutingState, picks: list[int]) -> bool:
        """Whether today's route keeps a hard limit and all hours."""
        on_time = not (self.hours and self.hours.late(self.stops(state, picks)))
        return on_time and self.length(state, picks) <= self.hard_limit

    @functools.cached_property
    def near_home(self) -> np.ndarray:
        """[N] The places from which one day is enough to get home."""
        near = self.distances[:, self.home] <= self.hard_limit
        if hours := self.hours:
            near &= hours.departure + hours.travel[:, self.home] <= hours.home_by
        return near | self.open_route

    def servable(self, state: RoutingState) -> np.ndarray:
        """[N] The places left, less those that not even a route of their own could visit."""
        hours, able = self.hours, state.unvisited.copy()
        days = 1 if self.home_each_night else self.days_left(state)
        starts = [state.location, self.depot] if self.home_each_night else [state.location]
        homes = list(range(able.size)) if self.open_route else [self.home]
        if np.isfinite(self.hard_limit):
            there, back = _shortest(self.distances, starts), _shortest(self.distances.T, homes)
            able &= there + back <= days * self.hard_limit
        if hours and days > 1:  # a day may then start and end anywhere
            able &= np.isfinite(hours.finish(np.full(able.size, hours.shift[0])))
        elif hours:  # a way through other places can be quicker than the direct one
            there = _shortest(hours.travel + hours.duration, starts) - hours.duration
            ends = hours.finish(hours.departure[starts].min() + there)
            back = _shortest(hours.travel.T + hours.duration, homes) - hours.duration
            able &= np.isfinite(ends) if self.open_route else ends + back <= hours.home_by
        return able

    def priorities(self, state: RoutingState) -> np.ndarray:
        """[N] The profits of the places left, where a required place outweighs all others."""
        profits = state.profits * state.unvisited
        if self.required is None:
            return profits
        bonus = _REQUIRED * (profits.sum() + self.crowding * profits.size or 1)
        return profits + np.where(self.required & state.unvisited, bonus, 0)

    def way_home(self, state: RoutingState) -> list[int] | None:
        """The fewest overnight stops through which home is in reach, or None if it is not."""
        before, frontier = {state.location: state.location}, [state.location]
        for _ in range(min(self.days_left(state), state.budget_left + 1)):
            if near := [place for place in frontier if self.near_home[place]]:
                way = near[:1]
                while way[-1] != state.location:
                    way.append(before[way[-1]])
                return way[-2::-1]
            hops = (self.distances[frontier] <= self.hard_limit) & state.unvisited
            if hours := self.hours:
                arrivals = hours.departure[frontier, None] + hours.travel[frontier]
                hops &= np.isfinite(hours.finish(arrivals))
            starts, ends = np.nonzero(hops)
            ends, first = np.unique(ends, return_index=True)
            steps = {int(e): frontier[s] for s, e in zip(starts[first], ends, strict=True)}
            frontier = [place for place in steps if place not in before]
            before = steps | before
        return None

    def made_legal(self, state: RoutingState, picks: list[int]) -> list[int]:
        """The longest prefix of the picks that fits today and leaves a way home."""
        picks = picks[: self.most_today(state)]
        for end in range(len(picks), -1, -1):
            if self.fits(state, picks[:end]) and (
                self.open_route
                or self.ends_at_home(state)
                or self.way_home(self.end_day(state, picks[:end])) is not None
            ):
                return picks[:end]
        return [] if self.home_each_night else (self.way_home(state) or [])[:1]

    def budget_binds(self, state: RoutingState) -> bool:
        return bool(state.budget_left < state.unvisited.sum())

    def extras(self, state: RoutingState) -> list[tuple[Json, Json]]:
        if self.shift is None or self.close is None:
            return super().extras(state)
        later: Json = {"shift": (self.shift[0], self.shift[1] + _EXTRA_MINUTES)}
        later["close"] = self.close.copy()
        later["close"][self.home] += _EXTRA_MINUTES
        return [*super().extras(state), ({"minutes": _EXTRA_MINUTES}, later)]

    def simulation_counts(self) -> tuple[int, int]:
        return (_SIMULATIONS, _SIMULATIONS) if self.drift and self.horizon > 1 else (1, 1)

    @functools.cached_property
    def diameter(self) -> float:
        return float(self.distances.max()) or 1.0


def _shortest(legs: np.ndarray, starts: list[int]) -> np.ndarray:
    """[N] Dijkstra's distances from the nearest start. SciPy's is too slow to import."""
    best, done = np.full(len(legs), np.inf), np.zeros(len(legs), bool)
    best[starts] = 0
    for _ in range(len(legs)):
        done[nearest := np.where(done, np.inf, best).argmin()] = True
        best = np.minimum(best, best[nearest] + legs[nearest])
    return best
