"""A campaign on a user's map: its options, its planners, and what can be observed and amended."""

import dataclasses
from typing import Any, ClassVar, Self

import numpy as np

from envs.readers.cells import listed, quoted
from envs.readers.clock import as_clock
from envs.readers.files import read_places
from envs.readers.options import ReadOptions
from envs.readers.places import Places, distances_between
from envs.support.validation import InputError, Json
from goalzero.campaign.case import Benchmark, Outcome, case_fields, plural
from goalzero.campaign.labels import Labels, updated
from goalzero.campaign.routing import reasons
from goalzero.campaign.routing.drawing import draw_routes
from goalzero.campaign.routing.local_search import local_search
from goalzero.campaign.routing.options import BY_PLACE, CLOCK, changed, with_places
from goalzero.campaign.routing.pyvrp_planner import prize_routes
from goalzero.campaign.routing.rules import RoutingRules, RoutingState
from goalzero.campaign.routing.simple_rule import prize_per_minute

_RULES = ("limit", "penalty", "drift", "crowding", "home_each_night")
_LARGE = 600  # places, above which `auto` leaves out the slower planners


@case_fields
class RoutingCase(RoutingRules):
    source = Places
    options: ClassVar = ["depot", "end", "profits", "excluded", "hours", *CLOCK, *_RULES]
    amendable: ClassVar = ["places", "profits", "excluded", "included", *CLOCK, *_RULES]
    addition = "places"
    simple_rule = "prize-per-minute"
    planners: ClassVar = {
        "pyvrp": prize_routes,
        "local-search": local_search,
        simple_rule: prize_per_minute,
    }
    draw_report = staticmethod(draw_routes)

    @classmethod
    def set_up(cls, places: Places, options: Json, encoding: str | None) -> tuple[Self, Labels]:
        labels = Labels(places.labels, encoding)
        labels.notes += places.notes
        names = ["distances", "positions", "degrees", "profits", "depot", "end", "limit"]
        if options.pop("hours", True):
            names += [*BY_PLACE, "travel"]
        elif given := [name for name in CLOCK if name in options]:
            raise InputError(f"{given[0]} has no use without hours")
        else:
            labels.notes.append("durations and hours are not used, as asked")
        fields = {name: getattr(places, name) for name in names}
        fields |= {
            end: labels.index(options.pop(end)) for end in ("depot", "end") if end in options
        }
        fields["end"] = None if fields["end"] == fields["depot"] else fields["end"]
        labels.notes += ["profits: those that were given replace the file's"] * (
            "profits" in options
        )
        fields = changed(fields | {"horizon": places.routes or 1}, labels, options)
        if "home_each_night" not in fields and (places.routes or fields.get("travel") is not None):
            fields["home_each_night"] = True
            note = "every day starts at the depot and ends at home; see --nohome_each_night"
            labels.notes += [note] * (fields["horizon"] != 1)
        unlimited: Json = {"budget": len(labels.names) - 1, "uncapped": "budget" not in fields}
        return cls(**unlimited | fields), labels

    def amend(
        self, morning: RoutingState, labels: Labels, options: Json, reading: ReadOptions
    ) -> tuple[Self, Labels]:
        fields = self.fields() | {"profits": morning.profits}
        if "places" in options:
            fields, labels = with_places(
                fields, labels, read_places(options.pop("places"), reading)
            )
        fields["uncapped"] = self.uncapped and "budget" not in options
        fields["budget"] = len(labels.names) - 1 if self.uncapped else self.budget
        case = type(self)(**changed(fields, labels, options))
        case.check_amended(morning)
        carried = case.carried(morning, self)
        able = not self.days_left(morning) or self.way_home(morning) is not None
        if able and case.days_left(morning) and case.way_home(carried) is None:
            place = quoted(labels.names[morning.city])
            raise InputError(f"that would leave no way home from {place}")
        return case, labels

    def carried(self, morning: RoutingState, before: Self) -> RoutingState:
        unvisited = self.visitable
        unvisited[list(morning.visited)] = False
        return dataclasses.replace(
            morning,
            budget_left=self.budget - morning.asked,
            profits=self.profits,
            unvisited=unvisited,
            settled=False,
        )

    @classmethod
    def from_benchmark(cls, env: Any, city_map: Any) -> Self:
        positions, own = np.asarray(city_map.positions, float), city_map.lengths
        return cls(
            horizon=env.horizon,
            budget=env.budget,
            distances=distances_between(positions) if own is None else np.asarray(own, float),
            positions=positions,
            profits=np.asarray(city_map.profits, float),
            limit=env.limit,
            penalty=env.length_penalty,
            drift=env.drift,
            profit_floor=env.profit_floor,
            crowding=env.crowding,
        )

    @staticmethod
    def morning_of(state: Any) -> RoutingState:
        places = np.asarray(state.profits, float), np.asarray(state.unvisited), int(state.city)
        return RoutingState(int(state.day), int(state.budget_left), 0, *places)

    def as_benchmark(self) -> Benchmark:
        from goalzero.campaign.routing.benchmark import as_benchmark  # it imports JAX

        return as_benchmark(self)

    def candidates(self, morning: RoutingState) -> list[str]:
        one_day = self.days_left(morning) == 1
        fixed_ends = one_day or (self.home_each_night and not self.budget_binds(morning))
        if self.ignored_by("local-search") or (
            fixed_ends and self.penalty is None and not self.crowding
        ):
            return ["pyvrp"]
        if not 1 < self.profits.size <= _LARGE:
            return ["local-search"]
        # The agent has learned a schedule, which a single day does not need.
        return ["local-search", "beam", "greedy", *["goalzero"] * (not one_day)]

    def ignored_by(self, policy: str) -> str | None:
        if policy in ("pyvrp", self.simple_rule):
            return None
        return "hours" if self.hours else None if self.end is None else "an end of its own"

    def keeps_plan(self, policy: str) -> bool:
        return policy == "pyvrp" and (self.home_each_night or self.horizon == 1)

    def observe(
        self, morning: RoutingState, outcome: Outcome, labels: Labels
    ) -> tuple[RoutingState, Json]:
        picks, joined, declined, profits = outcome
        if joined or declined:
            raise InputError("activated and declined are for a network; leave skipped places out")
        labels.refuse((n for n in picks if n == self.depot), "is the depot; leave it out")
        labels.refuse((n for n in picks if n == self.end), "is where routes end; leave it out")
        labels.refuse((n for n in picks if n in morning.visited), "was already visited")
        labels.refuse((n for n in picks if not morning.unvisited[n]), "is excluded from picks")
        settled = morning.settled and profits.keys() <= {*picks}
        news = updated(morning.profits, profits)
        stored = {"profits": {labels.names[node]: profit for node, profit in profits.items()}}
        return self.end_day(
            dataclasses.replace(morning, profits=news, settled=settled), picks
        ), stored

    def describe(self, morning: RoutingState, picks: list[int], labels: Labels) -> str:
        day = self.day_facts(morning, picks, labels)
        text = f"{plural(len(picks), 'place')}, from {day['stops'][0]} to {day['stops'][-1]}"
        if self.hours:
            text += f"; {day['timetable'][0]['leave']} to {day['timetable'][-1]['leave']}"
            late = f"too late at {listed(day['late'])}, with" if day["late"] else "within"
            text += f", {late} a shift until {as_clock(self.hours.shift[1])}"
            if self.limit is None:
                return text
        limit = "no limit" if self.limit is None else f"a limit of {self.limit:,.6g}"
        relation = "over" if self.excess(day["length"]) else "with"
        return f"{text}; a length of {day['length']:,.6g}, {relation} {limit}"

    def explain(
        self, morning: RoutingState, picks: list[int], labels: Labels, random: np.random.Generator
    ) -> Json:
        rows = reasons.reasons(self, morning, picks, labels)
        unit = "minutes" if self.hours else "length"
        day = self.day_facts(morning, picks, labels)
        return day | {"reasons": rows, "gain": sum(row["gain"] for row in rows), "cost_unit": unit}

    def day_facts(self, morning: RoutingState, picks: list[int], labels: Labels) -> Json:
        gains = {"gains": morning.profits[picks].tolist()}
        return reasons.timetable(self, morning, picks, labels) | gains

    def outlook(self, morning: RoutingState, labels: Labels) -> Json:
        hopeless = reasons.unservable(self, morning) if self.days_left(morning) else []
        return {"unservable": labels.named(hopeless)}

    def report_facts(self, labels: Labels) -> Json:
        """Positions are on a plane. On the globe they are km east and north, by projection."""
        positions = dict(zip(labels.names, self.positions.tolist(), strict=True))
        if self.degrees is None:
            return {"positions": positions}
        pairs = ({"longitude": x, "latitude": y} for x, y in self.degrees.tolist())
        return {"positions": positions, "coordinates": dict(zip(labels.names, pairs, strict=True))}
