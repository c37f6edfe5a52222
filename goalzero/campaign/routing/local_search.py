"""Ruin and recreate over all the days left, of which only today's route is used.

It is for what PyVRP cannot express: days that start where the last one ended, crowding, and a
budget that the days share. It knows no clock. The search stops after a set amount of work, not of
time, so that the same seed gives the same route.
"""

from typing import NamedTuple

import numpy as np

from goalzero.campaign.case import Days, Planner
from goalzero.campaign.routing.rules import RoutingRules, RoutingState
from goalzero.campaign.routing.two_opt import two_opt

_WORK = 600_000_000  # entries of arrays, for a whole journey: some seconds
_WORK_A_STEP = 10_000  # the fixed cost of NumPy's calls, in the same unit
_ROUNDS_A_PLACE = 60  # more would be wasted on a small map
_RESTARTS = 4
_CANDIDATES = 128  # places that one round may add
# Lengths become whole numbers, so that a change of units cannot break a tie differently.
_RESOLUTION = 1e9
_SLACK = 200.0  # for their rounding
_FORBIDDEN = 1e6  # the cost of breaking a hard limit, where the largest profit is 1
_LENGTH_PRICE = 0.3  # of a day's limit: a shorter route has room for more
_STRETCHES = 0.3  # the part of the rounds, where one day leads into the next
_HEAT = 0.4  # at the start of each cooling


class _Tour(NamedTuple):
    """From here to the depot. The leg into a stop counts towards that stop's day."""

    stops: np.ndarray
    days: np.ndarray


def local_search(rehearsal: RoutingState | None = None) -> Planner:
    effort = 0.08 if rehearsal else 1.0

    def plan(case: RoutingRules, morning: RoutingState, random: np.random.Generator) -> Days:
        if not (case.most_today(morning) and morning.unvisited.any()):
            return [[]]
        stops, days = _Search(case, morning, random).run(effort)
        today = [int(stop) for stop in stops[1:][days[1:] == 0] if stop != case.depot]
        return [case.made_legal(morning, today)]

    return plan


class _Search:
    def __init__(
        self, case: RoutingRules, morning: RoutingState, random: np.random.Generator
    ) -> None:
        self.case, self.morning, self.random = case, morning, random
        self.days, self.work = case.days_left(morning), 0
        unit = morning.profits[morning.unvisited].max() or 1.0
        self.profits = np.round(morning.profits * morning.unvisited / unit, 9)
        self.crowding = case.crowding / unit
        self.distances = np.round(case.distances / case.span * _RESOLUTION)
        longest = _RESOLUTION * (self.profits.size + 1)
        limit = np.inf if case.limit is None else case.limit / case.span * _RESOLUTION
        self.limit = min(np.round(limit), longest) + _SLACK
        self.hard = case.penalty is None
        self.penalty = (case.penalty or 0) * case.span / _RESOLUTION / unit
        self.cap = case.daily_cap or self.profits.size

    def run(self, effort: float) -> _Tour:
        allowed = effort * _WORK / self.case.horizon / _RESTARTS
        rounds = effort * _ROUNDS_A_PLACE * self.morning.unvisited.sum() / _RESTARTS
        finds = [self._anneal(allowed, rounds)]
        while len(finds) < _RESTARTS and self.work < _RESTARTS * allowed:
            finds.append(self._anneal(allowed, rounds))
        return max(finds, key=self._worth)

    def _anneal(self, allowed: float, rounds: float) -> _Tour:
        start, done = self.work, 0
        tour = self._recreate(self._bare_tour())
        if self.profits.size > _CANDIDATES:
            while len((longer := self._recreate(tour)).stops) > len(tour.stops):
                tour = longer
        best, (best_worth, guide) = tour, self._judge(tour)
        while (progress := max((self.work - start) / allowed, done / rounds)) < 1:
            chained = self.days > 1 and not self.case.home_each_night
            change = self._stretch if chained and self.random.random() < _STRETCHES else self._ruin
            trial, done = self._recreate(change(tour)), done + 1
            worth, trial_guide = self._judge(trial)
            if worth > best_worth:
                best, best_worth = trial, worth
            if trial_guide > guide - _HEAT * (1 - progress) * self.random.exponential():
                tour, guide = trial, trial_guide
        return best

    def _bare_tour(self) -> _Tour:
        city, depot = self.morning.city, self.case.depot
        if self.case.home_each_night:
            return _Tour(np.array([city] + [depot] * self.days), np.append(0, np.arange(self.days)))
        way = self.case.way_home(self.morning) or []
        return _Tour(np.array([city, *way, depot]), np.array([0, *range(len(way)), self.days - 1]))

    def _totals(self, tour: _Tour) -> tuple[np.ndarray, np.ndarray]:
        """[days] Lengths, and numbers of places."""
        stops, days = tour
        lengths = np.bincount(days[1:], self.distances[stops[:-1], stops[1:]], self.days)
        return lengths, np.bincount(days[1:], stops[1:] != self.case.depot, self.days)

    def _overrun_cost(self, lengths: np.ndarray) -> np.ndarray:
        if self.hard:
            return (lengths > self.limit) * (_FORBIDDEN + lengths / _RESOLUTION)
        return self.penalty * np.maximum(lengths - self.limit, 0)

    def _worth(self, tour: _Tour) -> tuple[float, float]:
        return self._judge(tour)[0]

    def _judge(self, tour: _Tour) -> tuple[tuple[float, float], float]:
        """The reward with the length to break its ties, and one number to guide the search."""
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
        random = self.random
        count = random.integers(1, min(visits.size, 4 + visits.size // 4, 30) + 1)
        centre, kind = random.choice(visits), random.integers(3)
        nearness = (
            np.abs(visits - centre),
            self.distances[tour.stops[centre], tour.stops[visits]],
            random.random(visits.size),
        )[kind]
        gone = visits[np.argsort(nearness, kind="stable")[:count]]
        return _Tour(np.delete(tour.stops, gone), np.delete(tour.days, gone))

    def _stretch(self, tour: _Tour) -> _Tour:
        """Forces one more place in and moves the nights to suit, which no insertion can do."""
        free = np.setdiff1d(np.flatnonzero(self.morning.unvisited), tour.stops)
        if not free.size:
            return self._ruin(tour)
        drawn, stops, distances = self.random.choice(free, 3), tour.stops, self.distances
        place = drawn[self.profits[drawn].argmax()]
        detours = distances[stops[:-1], place] + distances[place, stops[1:]]
        at = 1 + np.argmin(detours - distances[stops[:-1], stops[1:]])
        stops = np.insert(stops, at, place)
        for _ in range(stops.size - 2):
            self.work += _WORK_A_STEP // 2
            legs = distances[stops[:-1], stops[1:]]
            days = self._pack(legs)
            if days is not None and stops.size - 2 <= self.morning.budget_left:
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
        needed = day + 1 + (length + legs[-1] > self.limit)
        fits = needed <= self.days and legs.max() <= self.limit
        return np.array([*days, self.days - 1]) if fits else None

    def _recreate(self, tour: _Tour) -> _Tour:
        random, free = self.random, self.morning.unvisited.copy()
        free[tour.stops] = False
        places = np.flatnonzero(free)
        # Noise makes the greedy choice differ from round to round.
        appeal = np.exp(random.uniform(0, 0.8) * random.standard_normal(places.size))
        thrift = random.uniform(0, 1.3)
        if places.size > _CANDIDATES:
            detours = self.distances[np.ix_(tour.stops, places)].min(axis=0) + 0.02 * _RESOLUTION
            promise = (
                self.profits[places] * appeal**0.2 / detours ** (thrift * random.random() ** 2)
            )
            kept = np.argsort(-promise, kind="stable")[:_CANDIDATES]
            places, appeal = places[kept], appeal[kept]
        if places.size and random.random() < 0.3:
            appeal[random.integers(places.size)] *= 1e3  # a leap into another part of the map
        appeal **= random.random() ** 2 if self.morning.budget_left < places.size else 1
        while True:
            tour = self._insert(tour, places, appeal, thrift)
            shorter = self._untangle(tour)
            if shorter is tour:
                return tour
            tour = shorter

    def _insert(self, tour: _Tour, places: np.ndarray, appeal: np.ndarray, thrift: float) -> _Tour:
        """Adds places while one gains anything. `thrift` is how much a detour counts against it."""
        profits = np.where(np.isin(places, tour.stops), -np.inf, self.profits[places])
        into, out_of = self.distances[:, places], self.distances[places].T
        while True:
            stops, days = tour
            lengths, counts = self._totals(tour)
            legs, new_days = self._slots(tour)
            self.work += _WORK_A_STEP + legs.size * places.size
            if not places.size or counts.sum() >= self.morning.budget_left:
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
            place = np.argmax(appeal * gains[best] / detours[best] ** thrift)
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

    def _untangle(self, tour: _Tour) -> _Tour:
        stops, reversals = two_opt(tour.stops, self.distances, tour.days)
        self.work += (reversals + 1) * (_WORK_A_STEP // 3 + stops.size**2 // 3)
        return _Tour(stops, tour.days) if reversals else tour
