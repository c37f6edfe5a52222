"""The days that are left, as a PyVRP problem with one vehicle for each day."""

import enum
import itertools
import math
import warnings
from typing import Any, NamedTuple

import numpy as np
import pyvrp
from pyvrp import search
from pyvrp.exceptions import PenaltyBoundWarning
from pyvrp.stop import MaxIterations

from goalzero.campaign.routing.hours import Hours
from goalzero.campaign.routing.rules import Routes, RoutingRules, RoutingState
from goalzero.campaign.routing.two_opt import two_opt

# PyVRP counts in whole numbers. Legs are rounded up, so that what fits there fits here.
LONGEST_LEG = 1e8
_SLACK = 90  # on the limit, for that rounding; less than the case's own tolerance
_TICKS_PER_MINUTE = 60_000
_LOAD = 10**7  # the load of a visit, so that one too many weighs about as much as a leg
_NEIGHBOURS = search.NeighbourhoodParams(num_neighbours=15)
# PyVRP's defaults take many thousands of steps to find the right price for breaking a limit.
_PRICING = pyvrp.PenaltyParams(
    solutions_between_updates=20,
    penalty_increase=1.2,
    target_feasible=0.5,
    min_penalty=0.01,
    max_penalty=1e6,
)


class _Depot(enum.IntEnum):
    START, HOME, HERE, ANYWHERE = range(4)


class Goal(NamedTuple):
    caps: list[int]  # the most visits on each day
    profits: np.ndarray  # [N]
    allowed: np.ndarray  # [N] the places that may be visited
    required: np.ndarray  # [N] those that must be


class _Vehicle(NamedTuple):
    start: _Depot
    end: _Depot
    cap: int
    cost_per_length: int


class _MostPrizes(pyvrp.IteratedLocalSearchCallbacks):
    """Keeps the feasible solution with most prizes, which need not be the one of least cost."""

    def __init__(self, empty: pyvrp.Solution) -> None:
        self.solution, self._rank = empty, (-1, 0)

    def on_best(self, best: pyvrp.Solution) -> None:
        if best.is_feasible() and (rank := (best.prizes(), -best.distance())) > self._rank:
            self.solution, self._rank = best, rank

    def on_iteration(
        self, current: object, candidate: pyvrp.Solution, best: object, cost_evaluator: object
    ) -> None:
        self.on_best(candidate)


class PyVRPModel:
    """Its locations are the case's places, and one more for a day that may end anywhere.

    Each time window of a place is a client, and a place with several has a group of them.
    """

    def __init__(self, case: RoutingRules, state: RoutingState, goal: Goal, seed: int) -> None:
        self._case, self._rng = case, pyvrp.RandomNumberGenerator(seed)
        self._depots = [case.depot, case.home, state.location, case.profits.size]
        self.places, self._required = np.flatnonzero(goal.allowed), goal.required
        self.profits = np.round(goal.profits / goal.profits.max(), 12)
        self._clients: dict[tuple[int, int], dict[str, Any]]  # times, by place and window
        self._clients = {(place, 0): {} for place in self.places.tolist()}
        self.lengths = self._matrix(case.distances / case.diameter * LONGEST_LEG)
        self._times = np.zeros_like(self.lengths)
        self._limits: dict[str, int] = {}
        if case.limit is not None:
            legs = min(case.limit / case.diameter, case.profits.size + 1)
            self._limits["max_distance"] = round(legs * LONGEST_LEG) + _SLACK
        self._shifts: dict[tuple[_Depot, _Depot], dict[str, int]] = {}
        if case.hours:
            self._add_hours(case.hours)
        self._vehicles = [self._vehicle(state, day, cap) for day, cap in enumerate(goal.caps)]
        self._kinds = list(dict.fromkeys(self._vehicles))

    def improve(
        self, routes: Routes | None, rate: float, steps: int, penalty: float, history: int
    ) -> Routes:
        """Runs one search, and returns the legal routes with most profit that it meets.

        Args:
          routes: where the search starts, legal or not. None is a random start.
          rate: the length that a unit of profit is worth.
          steps: the number of iterations.
          penalty: the first price of a unit past a limit.
          history: the length of the history in late-acceptance hill climbing.
        """
        data = self._data(rate)
        local = search.LocalSearch(data, self._rng, search.compute_neighbours(data, _NEIGHBOURS))
        for operator in search.OPERATORS:
            if operator.supports(data):
                local.add_operator(operator(data))
        loads = [penalty] * data.num_load_dimensions
        prices = pyvrp.PenaltyManager((loads, penalty, penalty), _PRICING)
        best = _MostPrizes(pyvrp.Solution(data, []))
        if routes is None:
            first = pyvrp.Solution.make_random(data, self._rng)
        else:
            best.on_best(self._solution(data, routes))
            first = self._solution(data, routes if self._case.hours else self._two_opt(routes))
        if not (first.is_feasible() and first.num_clients()):
            first = local(first, prices.max_cost_evaluator(), exhaustive=True)
        best.on_best(first)
        settings = pyvrp.IteratedLocalSearchParams(history_length=history, callbacks=best)
        # The warning says that few solutions are feasible, and only those are kept.
        with warnings.catch_warnings(action="ignore", category=PenaltyBoundWarning):
            iterated = pyvrp.IteratedLocalSearch(data, prices, local, first, settings)
            iterated.run(MaxIterations(steps), collect_stats=False)
        return self._routes(best.solution)

    def length(self, routes: Routes) -> int:
        used = [stops for stops in self._stops(routes) if stops.size > 2]
        return sum(int(self.lengths[stops[:-1], stops[1:]].sum()) for stops in used)

    def _add_hours(self, hours: Hours) -> None:
        ticks = min(_TICKS_PER_MINUTE, max(LONGEST_LEG // hours.shift[1], 1e-7))
        never = 2 * hours.shift[1]
        self._times = self._matrix(np.minimum(hours.travel, never) * ticks)
        self.lengths = self._times if self._case.limit is None else self.lengths
        service = _up(np.minimum(hours.duration, never) * ticks)
        earliest = _up(np.minimum(hours.open, never) * ticks)
        closing = -_up(-np.maximum(hours.close, 0) * ticks)
        latest, self._clients = closing - service[:, None], {}
        for place in self.places.tolist():
            for window in np.flatnonzero(earliest[place] <= latest[place]).tolist():
                times = {"tw_early": earliest[place, window], "tw_late": latest[place, window]}
                self._clients[place, window] = times | {"service_duration": service[place]}
        self.places = np.unique([place for place, _ in self._clients]).astype(int)
        ends = {_Depot.HOME: closing[self._case.home].max()}
        ends[_Depot.ANYWHERE] = -_up(-hours.shift[1] * ticks)
        for start, end in itertools.product((_Depot.START, _Depot.HERE), ends):
            early = int(_up(hours.departure[self._depots[start]] * ticks))
            self._shifts[start, end] = {"tw_early": early, "tw_late": max(early, int(ends[end]))}

    def _two_opt(self, routes: Routes) -> Routes:
        """PyVRP never reverses a part of a route, which long routes need."""
        return [two_opt(stops, self.lengths)[0][1:-1].tolist() for stops in self._stops(routes)]

    def _stops(self, routes: Routes) -> list[np.ndarray]:
        return [
            np.array([self._depots[vehicle.start], *route, self._depots[vehicle.end]])
            for route, vehicle in zip(routes, self._vehicles, strict=True)
        ]

    def _matrix(self, legs: np.ndarray) -> np.ndarray:
        whole = np.pad(_up(legs), (0, 1))
        whole[:-1, -1] = np.where(self._case.near_home, 0, 100 * LONGEST_LEG)
        np.fill_diagonal(whole, 0)
        return whole

    def _vehicle(self, state: RoutingState, day: int, cap: int) -> _Vehicle:
        """If a later day starts wherever the one before ends, the depot stands in for that."""
        case = self._case
        start = _Depot.HERE if day == 0 and state.location != case.depot else _Depot.START
        last = case.home_each_night or day == case.days_left(state) - 1
        # Such a guess at a later day must not take the visits that today has room for.
        cost_per_length = 1 if case.home_each_night or day == 0 else 2
        end = _Depot.HOME if last and not case.open_route else _Depot.ANYWHERE
        return _Vehicle(start, end, min(cap, self.places.size), cost_per_length)

    def _data(self, rate: float) -> pyvrp.ProblemData:
        capped = any(kind.cap < self.places.size for kind in self._kinds)
        clients: list[pyvrp.Client] = []
        groups: list[pyvrp.ClientGroup] = []
        for place, keys in itertools.groupby(self._clients, key=lambda client: client[0]):
            windows, required = [self._clients[key] for key in keys], bool(self._required[place])
            own: dict[str, Any] = {"required": required}
            if len(windows) > 1:
                own = {"required": False, "group": len(groups)}
                members = list(range(len(clients), len(clients) + len(windows)))
                groups.append(pyvrp.ClientGroup(members, required))
            own["prize"] = math.ceil(rate * self.profits[place])
            loads = [_LOAD] if capped else []
            clients += [pyvrp.Client(place, loads, **own | window) for window in windows]
        kinds = [
            pyvrp.VehicleType(
                self._vehicles.count(kind),
                [kind.cap * _LOAD] if capped else [],
                kind.start,
                kind.end,
                unit_distance_cost=kind.cost_per_length,
                **self._limits | self._shifts.get((kind.start, kind.end), {}),  # type: ignore[arg-type]
            )
            for kind in self._kinds
        ]
        locations = [pyvrp.Location(0, 0)] * len(self.lengths)
        depots = [pyvrp.Depot(location) for location in self._depots]
        lengths: Any = [self.lengths]
        times: Any = [self._times]
        return pyvrp.ProblemData(locations, clients, depots, kinds, lengths, times, groups)

    def _solution(self, data: pyvrp.ProblemData, routes: Routes) -> pyvrp.Solution:
        used = [
            pyvrp.Route(data, self._visits(stops), self._kinds.index(kind))
            for stops, kind in zip(self._stops(routes), self._vehicles, strict=True)
            if stops.size > 2
        ]
        return pyvrp.Solution(data, used)

    def _visits(self, stops: np.ndarray) -> list[int]:
        """The clients of a route: for each place the first window that fits, or else any."""
        places, hours = stops[1:-1].tolist(), self._case.hours
        windows: list[Any] = [0] * len(places)
        if hours:
            windows = [row.window for row in hours.earliest(stops[:-1].tolist())[1:]]
        index = {client: number for number, client in enumerate(self._clients)}
        any_window = {place: number for (place, _), number in index.items()}
        return [index.get(c, any_window[c[0]]) for c in zip(places, windows, strict=True)]

    def _routes(self, solution: pyvrp.Solution) -> Routes:
        by_kind: dict[_Vehicle, Routes] = {kind: [] for kind in self._kinds}
        places = [place for place, _ in self._clients]
        for route in solution.routes():
            visits = [places[stop.idx] for stop in route if stop.is_client()]
            by_kind[self._kinds[route.vehicle_type()]].append(visits)
        return [by_kind[kind].pop(0) if by_kind[kind] else [] for kind in self._vehicles]


def _up(amounts: np.ndarray | float) -> np.ndarray:
    """Rounds up, but keeps a whole number that came out a little too large."""
    return np.ceil(amounts - 1e-4).astype(np.int64)
