"""The planner `local-search`: ruin and recreate, with simulated annealing, over all the days left.

It is for what PyVRP cannot express: days that start where the last one ended, crowding, and a
budget that the days share. It knows no hours. The search stops after a set amount of work, not of
time, so that the same seed gives the same route.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from goalzero.campaign.case import Plan
from goalzero.campaign.routing.rules import Routes, RoutingRules, RoutingState
from goalzero.campaign.routing.two_opt import two_opt

_WORK = 600_000_000  # array entries to touch over a whole campaign, which takes some seconds
_WORK_PER_STEP = 10_000  # the fixed cost of NumPy's calls, in the same unit
_ROUNDS_PER_PLACE = 60  # more would be wasted on a small map
_RESTARTS = 4
_CANDIDATES = 128  # places that one round may add
# Lengths become whole numbers, so that a change of units cannot break a tie differently.
_RESOLUTION = 1e9
_SLACK = 200.0  # on the limit, for that rounding
_FORBIDDEN = 1e6  # the cost of breaking a hard limit, as a multiple of the largest profit
_OUTLIER = 30  # a profit above this many medians does not set the scale of the others
_LENGTH_PRICE = 0.3  # the cost of one day's length, since a shorter route has room for more
_FORCED_SHARE = 0.3  # the share of rounds that force a place in, where days are chained
_TEMPERATURE = 0.4  # at the start of each annealing run
_QUICK_EFFORT = 0.08  # the share of the work that is done inside a simulation


class _Tour(NamedTuple):
    """The stops from here to the depot. The leg into a stop counts towards that stop's day."""

    stops: np.ndarray
    days: np.ndarray


def local_search(
    case: RoutingRules, state: RoutingState, rng: Generator, origin: Any = None
) -> Plan:
    if not (case.most_today(state) and state.unvisited.any()):
        return [[]]
    stops, days = _Search(case, state, rng).run(1.0 if origin is None else _QUICK_EFFORT)
    plan: Routes = [[] for _ in range(case.days_left(state))]
    for stop, day in zip(stops[1:].tolist(), days[1:], strict=True):
        if stop != case.depot:
            plan[day].append(stop)
    today = case.made_legal(state, plan[0])
    return plan if today == plan[0] else [today]


class _Search:
    def __init__(self, case: RoutingRules, state: RoutingState, rng: Generator) -> None:
        self.case, self.state, self.rng = case, state, rng
        self.days, self.work = case.days_left(state), 0
        prizes = state.profits[state.unvisited & (state.profits > 0)]
        unit = min(prizes.max(), _OUTLIER * np.median(prizes)) if prizes.size else 1.0
        self.profits = np.round(case.priorities(state) / unit, 9)
        self.forbidden = _FORBIDDEN * max(self.profits.max(), 1)
        self.crowding = case.crowding / unit
        self.distances = np.round(case.distances / case.diameter * _RESOLUTION)
        if case.open_route:
            self.distances[:, case.depot] = 0
        longest = _RESOLUTION * (self.profits.size + 1)
        limit = np.inf if case.limit is None else case.limit / case.diameter * _RESOLUTION
        self.limit = min(np.round(limit), longest) + _SLACK
        self.hard = case.penalty is None
        self.penalty = (case.penalty or 0) * case.diameter / _RESOLUTION / unit
        self.cap = case.daily_cap or self.profits.size

    def run(self, effort: float) -> _Tour:
        allowed = effort * _WORK / self.case.horizon / _RESTARTS
        rounds = effort * _ROUNDS_PER_PLACE * self.state.unvisited.sum() / _RESTARTS
        finds = [self._anneal(allowed, rounds)]
        while len(finds) < _RESTARTS and self.work < _RESTARTS * allowed:
            finds.append(self._anneal(allowed, rounds))
        return max(finds, key=lambda tour: self._judge(tour)[0])

    def _anneal(self, allowed: float, rounds: float) -> _Tour:
        start, done = self.work, 0
        tour = self._recreate(self._bare_tour())
        if self.profits.size > _CANDIDATES:
            while len((longer := self._recreate(tour)).stops) > len(tour.stops):
                tour = longer
        best, (best_worth, objective) = tour, self._judge(tour)
        while (progress := max((self.work - start) / allowed, done / rounds)) < 1:
            chained = self.days > 1 and not self.case.home_each_night
            forced = chained and self.rng.random() < _FORCED_SHARE
            trial = self._recreate(self._force_in(tour) if forced else self._ruin(tour))
            done += 1
            worth, trial_objective = self._judge(trial)
            if worth > best_worth:
                best, best_worth = trial, worth
            if trial_objective > objective - _TEMPERATURE * (1 - progress) * self.rng.exponential():
                tour, objective = trial, trial_objective
        return best

    def _bare_tour(self) -> _Tour:
        here, depot = self.state.location, self.case.depot
        if self.case.home_each_night:
            return _Tour(np.array([here] + [depot] * self.days), np.append(0, np.arange(self.days)))
        way = self.case.way_home(self.state) or []
        return _Tour(np.array([here, *way, depot]), np.array([0, *range(len(way)), self.days - 1]))

    def _totals(self, tour: _Tour) -> tuple[np.ndarray, np.ndarray]:
        """Each day's length, and its number of places."""
        stops, days = tour
        lengths = np.bincount(days[1:], self.distances[stops[:-1], stops[1:]], self.days)
        return lengths, np.bincount(days[1:], stops[1:] != self.case.depot, self.days)

    def _overrun_cost(self, lengths: np.ndarray) -> np.ndarray:
        if self.hard:
            return np.where(
                lengths > self.limit, self.forbidden * (1 + lengths / _RESOLUTION / _FORBIDDEN), 0.0
            )
        return self.penalty * np.maximum(lengths - self.limit, 0)

    def _judge(self, tour: _Tour) -> tuple[tuple[float, float], float]:
        """Returns the tour's rank (reward, then shortness), and the objective of the annealing."""
        lengths, counts = self._totals(tour)
        costs = self.crowding * np.maximum(counts - 1, 0) ** 2 + self._overrun_cost(lengths)
        reward, length = self.profits[tour.stops[1:]].sum() - costs.sum(), lengths.sum()
        price = _LENGTH_PRICE / min(self.limit, _RESOLUTION)
        return (round(reward, 9), -length), reward - price * length

    def _ruin(self, tour: _Tour) -> _Tour:
        """Takes out a stretch of the route, the places near one place, or some at random."""
        visits = 1 + np.flatnonzero(tour.stops[1:] != self.case.depot)
        if not visits.size:
            return tour
        rng = self.rng
        count = rng.integers(1, min(visits.size, 4 + visits.size // 4, 30) + 1)
        centre, kind = rng.choice(visits), rng.integers(3)
        nearness = (
            np.abs(visits - centre),
            self.distances[tour.stops[centre], tour.stops[visits]],
            rng.random(visits.size),
        )[kind]
        gone = visits[np.argsort(nearness, kind="stable")[:count]]
        return _Tour(np.delete(tour.stops, gone), np.delete(tour.days, gone))

    def _force_in(self, tour: _Tour) -> _Tour:
        """Forces one more place in and moves the nights to suit, which no insertion can do."""
        free = np.setdiff1d(np.flatnonzero(self.state.unvisited), tour.stops)
        if not free.size:
            return self._ruin(tour)
        drawn, stops, distances = self.rng.choice(free, 3), tour.stops, self.distances
        place = drawn[self.profits[drawn].argmax()]
        detours = distances[stops[:-1], place] + distances[place, stops[1:]]
        at = 1 + np.argmin(detours - distances[stops[:-1], stops[1:]])
        stops = np.insert(stops, at, place)
        for _ in range(stops.size - 2):
            self.work += _WORK_PER_STEP // 2
            legs = distances[stops[:-1], stops[1:]]
            days = self._pack(legs)
            if days is not None and stops.size - 2 <= self.state.budget_left:
                return _Tour(stops, days)
            if legs.max() > self.limit:
                break
            savings = np.maximum(legs[:-1] + legs[1:] - distances[stops[:-2], stops[2:]], 1)
            worth = np.where(stops[1:-1] == place, np.inf, self.profits[stops[1:-1]] / savings)
            stops = np.delete(stops, 1 + worth.argmin())
        return self._ruin(tour)

    def _pack(self, legs: np.ndarray) -> np.ndarray | None:
        """Each stop's day, if every day goes as far as it may and the last still reaches home."""
        days, day, length, count = [0], 0, 0.0, 0
        for leg in legs[:-1].tolist():
            if length + leg > self.limit or count == self.cap:
                day, length, count = day + 1, 0.0, 0
            length, count = length + leg, count + 1
            days.append(day)
        needed = day + 2 if length + legs[-1] > self.limit else day + 1
        fits = needed <= self.days and legs.max() <= self.limit
        return np.array([*days, self.days - 1]) if fits else None

    def _recreate(self, tour: _Tour) -> _Tour:
        rng, free = self.rng, self.state.unvisited.copy()
        free[tour.stops] = False
        places = np.flatnonzero(free)
        # Noise makes the greedy choice differ from round to round.
        appeal = np.exp(rng.uniform(0, 0.8) * rng.standard_normal(places.size))
        detour_power = rng.uniform(0, 1.3)
        if places.size > _CANDIDATES:
            detours = self.distances[np.ix_(tour.stops, places)].min(axis=0) + 0.02 * _RESOLUTION
            power = detour_power * rng.random() ** 2
            promise = self.profits[places] * appeal**0.2 / detours**power
            kept = np.argsort(-promise, kind="stable")[:_CANDIDATES]
            places, appeal = places[kept], appeal[kept]
        if places.size and rng.random() < 0.3:
            appeal[rng.integers(places.size)] *= 1e3  # a leap into another part of the map
        appeal **= rng.random() ** 2 if self.state.budget_left < places.size else 1
        while True:
            stops, days = self._insert(tour, places, appeal, detour_power)
            stops, reversals = two_opt(stops, self.distances, days)
            self.work += (reversals + 1) * (_WORK_PER_STEP // 3 + stops.size**2 // 3)
            tour = _Tour(stops, days)
            if not reversals:
                return tour

    def _insert(
        self, tour: _Tour, places: np.ndarray, appeal: np.ndarray, detour_power: float
    ) -> _Tour:
        """Adds places while any gains, in the order of appeal × gain / detour ** `detour_power`."""
        profits = np.where(np.isin(places, tour.stops), -np.inf, self.profits[places])
        into, out_of = self.distances[:, places], self.distances[places].T
        while True:
            stops, days = tour
            lengths, counts = self._totals(tour)
            legs, new_days = self._slots(tour)
            self.work += _WORK_PER_STEP + legs.size * places.size
            if not places.size or counts.sum() >= self.state.budget_left:
                return tour
            tails, heads, head_days = stops[legs], stops[legs + 1], days[legs + 1]
            arrival = into[tails]
            added = arrival + out_of[heads] - self.distances[tails, heads][:, None]
            before = self._overrun_cost(lengths)
            crowding = self.crowding * np.maximum(2 * counts - 1, 0)
            crowding[counts >= self.cap] = np.inf
            fixed = before[head_days] - crowding[new_days]
            moved = added
            if self.days > 1:
                # A place that ends an earlier day takes the leg into it to that day.
                earlier = new_days < head_days
                moved = added - earlier[:, None] * arrival
            gains = profits + fixed[:, None] - self._overrun_cost(lengths[head_days, None] + moved)
            if self.days > 1:
                own = new_days[earlier, None]
                gains[earlier] += before[own] - self._overrun_cost(lengths[own] + arrival[earlier])
            detours = np.maximum(added, 0) + 1e-3 * _RESOLUTION
            slots = np.argmax(gains / detours, axis=0)
            best = (slots, np.arange(places.size))
            place = np.argmax(appeal * gains[best] / detours[best] ** detour_power)
            if gains[slots[place], place] <= 0:
                return tour
            at, profits[place] = legs[slots[place]] + 1, -np.inf
            tour = _Tour(
                np.concatenate([stops[:at], [places[place]], stops[at:]]),
                np.concatenate([days[:at], [new_days[slots[place]]], days[at:]]),
            )

    def _slots(self, tour: _Tour) -> tuple[np.ndarray, np.ndarray]:
        """Where a place can go: each leg, once for each day from its tail's to its head's."""
        legs = np.arange(tour.stops.size - 1)
        if self.days == 1 or self.case.home_each_night:
            return legs, tour.days[1:]
        legs = np.repeat(legs, np.diff(tour.days) + 1)
        return legs, np.arange(legs.size) - legs
