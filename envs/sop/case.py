"""A campaign on a user's map: its options, its planners, and what can be observed."""

import dataclasses
from typing import Any, ClassVar, Self

import numpy as np

from envs.case import Benchmark, Outcome, case_fields
from envs.readers.labels import Labels, updated
from envs.readers.places import Places, distances_between
from envs.sop.city_map import DEPOT, CityMap, depot_first
from envs.sop.drawing import draw_routes
from envs.sop.journey import Journey, JourneyMorning
from envs.sop.local_search import local_search
from envs.sop.rules import SopRules, SopState
from envs.support.validation import InputError, Json

_RULES = ("limit", "penalty", "drift", "crowding", "home_each_night")
_LARGE = 600  # places, above which `auto` leaves out the slower planners
_NEIGHBOURS = 8
_STEEP = 100.0  # the penalty that stands in for a hard limit


@case_fields
class MapCase(Journey):
    source = Places
    options: ClassVar = ["depot", "profits", *_RULES]
    planners: ClassVar = {"local-search": local_search}
    draw_report = staticmethod(draw_routes)

    @classmethod
    def set_up(cls, places: Places, labels: Labels, **options: Any) -> Self:
        profits = updated(places.profits, labels.amounts(options.pop("profits", {}), "profit"))
        depot = labels.index(options.pop("depot")) if "depot" in options else places.depot
        rules: Json = {
            "horizon": 1,
            "budget": len(places.labels) - 1,
            "limit": places.limit,
        } | options
        where: Json = {"distances": places.distances, "positions": places.positions}
        where["degrees"] = places.degrees
        return cls(profits=profits, depot=depot, **where, **rules)

    @classmethod
    def from_benchmark(cls, env: SopRules, city_map: CityMap) -> Self:
        positions, own = np.asarray(city_map.positions, float), city_map.lengths
        return cls(
            horizon=env.horizon,
            budget=env.budget,
            distances=distances_between(positions) if own is None else np.asarray(own, float),
            positions=positions,
            profits=np.asarray(city_map.profits, float),
            depot=DEPOT,
            limit=env.limit,
            penalty=env.length_penalty,
            drift=env.drift,
            profit_floor=env.profit_floor,
            crowding=env.crowding,
        )

    @staticmethod
    def morning_of(state: SopState) -> JourneyMorning:
        places = np.asarray(state.profits, float), np.asarray(state.unvisited), int(state.city)
        return JourneyMorning(int(state.day), int(state.budget_left), 0, *places)

    def as_benchmark(self) -> Benchmark:
        """Distances become straight lines, and a hard limit becomes a steep penalty."""
        order, unit = depot_first(self.profits.size, self.depot), self.profits.max() or 1.0
        longest = self.profits.size + 1
        limit = longest if self.limit is None else np.clip(self.limit / self.span, 1e-6, longest)
        penalty = _STEEP if self.penalty is None else self.penalty * self.span / unit
        settings = {"limit": limit, "length_penalty": penalty, "crowding": self.crowding / unit}

        def state_of(now: JourneyMorning) -> SopState:
            unvisited, city = now.unvisited[order], np.argmax(order == now.city)
            profits = now.profits[order] / unit * unvisited
            fields = (now.day, now.budget_left, profits, unvisited, city, 0.0, 0.0, 0)
            return SopState(*fields)  # type: ignore[arg-type]

        city_map = CityMap.from_any_units(self.positions[order], self.profits[order], _NEIGHBOURS)
        return Benchmark(settings, city_map, order, state_of)

    def candidates(self) -> list[str]:
        if not 1 < self.profits.size <= _LARGE:
            return ["local-search"]
        # The agent has learned a schedule, which a single day does not need.
        return ["local-search", "beam", "greedy", *["goalzero"] * (self.horizon > 1)]

    def observe(
        self, morning: JourneyMorning, outcome: Outcome, labels: Labels
    ) -> tuple[JourneyMorning, Json]:
        picks, joined, declined, profits = outcome
        if joined or declined:
            raise InputError("activated and declined are for a network; leave skipped places out")
        labels.refuse((n for n in picks if n == self.depot), "is the depot; leave it out")
        labels.refuse((n for n in picks if not morning.unvisited[n]), "was already visited")
        morning = dataclasses.replace(morning, profits=updated(morning.profits, profits))
        stored = {"profits": {labels.names[node]: profit for node, profit in profits.items()}}
        return self.end_day(morning, picks), stored

    def describe(self, morning: JourneyMorning, picks: list[int], labels: Labels) -> str:
        stops, length = labels.named(self.stops(morning, picks)), self.length(morning, picks)
        limit = "no limit" if self.limit is None else f"a limit of {self.limit:,.6g}"
        return (
            f"{len(picks)} place{'s' * (len(picks) != 1)}, from {stops[0]} to {stops[-1]}; "
            f"a length of {length:,.6g}, {'over' if self.excess(length) else 'with'} {limit}"
        )

    def day_facts(self, morning: JourneyMorning, picks: list[int], labels: Labels) -> Json:
        stops = labels.named(self.stops(morning, picks))
        return {"stops": stops, "length": self.length(morning, picks)}

    def report_facts(self, labels: Labels) -> Json:
        """Positions are on a plane. On the globe they are km east and north, by projection."""
        facts: Json = {"positions": dict(zip(labels.names, self.positions.tolist(), strict=True))}
        if self.degrees is not None:
            pairs = ({"longitude": x, "latitude": y} for x, y in self.degrees.tolist())
            facts["coordinates"] = dict(zip(labels.names, pairs, strict=True))
        return facts
