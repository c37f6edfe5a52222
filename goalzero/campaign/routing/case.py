"""A campaign on a user's map: its options, its planners, and what can be observed."""

import dataclasses
import itertools
import math
from typing import ClassVar, Self

import numpy as np
from numpy.random import Generator

from envs.readers.cells import quoted
from envs.readers.clock import as_clock
from envs.readers.options import ReadOptions
from envs.readers.places import Places, positions_from
from envs.support.validation import InputError, Json
from goalzero.campaign.case import Outcome, Plan, Planner, case_fields, plural
from goalzero.campaign.checker import check_routes
from goalzero.campaign.labels import Labels, updated
from goalzero.campaign.routing import reasons
from goalzero.campaign.routing.local_search import local_search
from goalzero.campaign.routing.options import CLOCK, apply_options, fields_of
from goalzero.campaign.routing.pyvrp_planner import plan_with_pyvrp
from goalzero.campaign.routing.rules import RoutingRules, RoutingState
from goalzero.campaign.routing.simple_rule import prize_per_minute

_ANY_TIME = ["horizon", "budget", "daily_cap", "profits", "excluded", *CLOCK]
_ANY_TIME += ["end", "open_route", "required", "optional"]
_ANY_TIME += ["limit", "penalty", "drift", "crowding", "home_each_night"]
_LARGE = 600  # above this many places, `auto` leaves out the compiled policies
_PATIENCE = 10  # days without a visit, after which a planner is not asked again


@case_fields
class RoutingCase(RoutingRules):
    source = Places
    options: ClassVar = [*_ANY_TIME, "depot", "hours"]
    amendable: ClassVar = [*_ANY_TIME, "places", "included"]
    file_amendment = "places"
    simple_rule = "prize-per-minute"
    planners: ClassVar = {
        "pyvrp": plan_with_pyvrp,
        "local-search": local_search,
        simple_rule: prize_per_minute,
    }
    plans_ahead = True
    check_plan = check_routes
    explain = reasons.explain
    day_facts = reasons.day_facts

    @classmethod
    def from_source(cls, places: Places, labels: Labels, options: Json) -> Self:
        return cls(**fields_of(places, labels, options))

    def with_options(
        self, state: RoutingState, labels: Labels, options: Json, reading: ReadOptions
    ) -> tuple[Self, Labels]:
        fields, labels = apply_options(self.fields_in(state), labels, options, reading)
        case = type(self)(**fields)
        if (hours := case.hours) and options.keys() & {*CLOCK, "end"}:
            if (start := hours.departure[case.depot]) > hours.shift[0]:
                labels.notes.append(f"the depot opens only at {as_clock(start)}; see --open")
            if 0 < hours.home_by < hours.shift[1] and not case.open_route:
                home = quoted(labels.names[case.home])
                labels.notes.append(
                    f"{home} must be reached by {as_clock(hours.home_by)}; see --close"
                )
        return case, labels

    def fields_in(self, state: RoutingState) -> Json:
        return self.fields() | {"profits": state.profits}

    def carry_over(self, state: RoutingState, before: Self) -> RoutingState:
        unvisited = self.visitable
        unvisited[list(state.visited)] = False
        news: Json = {"budget_left": self.budget - state.picks_used, "plan_is_current": False}
        return dataclasses.replace(state, profits=self.profits, unvisited=unvisited, **news)

    def observe(
        self, state: RoutingState, outcome: Outcome, labels: Labels
    ) -> tuple[RoutingState, Json]:
        picks, activated, declined, profits = outcome
        if activated or declined:
            raise InputError("activated and declined are for a network; leave skipped places out")
        labels.refuse((n for n in picks if n == self.depot), "is the depot; leave it out")
        labels.refuse((n for n in picks if n == self.end), "is where routes end; leave it out")
        labels.refuse((n for n in picks if n in state.visited), "was already visited")
        labels.refuse((n for n in picks if not state.unvisited[n]), "is excluded from picks")
        if self.travel is not None:
            legs = itertools.pairwise(self.stops(state, picks))
            blocked = (end for start, end in legs if math.isinf(self.travel[start, end]))
            labels.refuse(blocked, "has no road from the stop before it; amend --travel first")
        if not profits.keys() <= {*picks}:  # news of a place that is still ahead
            state = dataclasses.replace(state, plan_is_current=False)
        state = dataclasses.replace(state, profits=updated(state.profits, profits))
        stored = {"profits": {labels.names[node]: profit for node, profit in profits.items()}}
        return self.end_day(state, picks), stored

    def completed(self, state: RoutingState, plan: Plan, planner: Planner, rng: Generator) -> Plan:
        """The later days are planned quickly, and as if no profit drifted."""
        routes, now, days = list(plan), state, self.days_left(state)
        for day in range(days if len(plan) < days else 0):
            if day == len(routes):
                routes += planner(self, dataclasses.replace(now, plan=()), rng, state)
            now = self.end_day(now, routes[day])
            if (
                day >= _PATIENCE
                and not any(routes[day - _PATIENCE :])
                and self.near_home[now.location]
            ):
                break
        return routes

    def candidates(self, state: RoutingState) -> list[str]:
        one_day = self.days_left(state) == 1
        separate_days = one_day or (self.home_each_night and not self.budget_binds(state))
        suits_pyvrp = separate_days and self.penalty is None and not self.crowding
        if suits_pyvrp or self.ignored_by("local-search"):
            return ["pyvrp"]
        if not 1 < self.profits.size <= _LARGE or self.ignored_by("greedy"):
            return ["local-search"]
        # The agent has learned a schedule, which a single day does not need.
        return ["local-search", "beam", "greedy"] + ([] if one_day else ["goalzero"])

    def ignored_by(self, policy: str) -> str | None:
        rules = {
            "hours": self.hours and policy not in ("pyvrp", self.simple_rule),
            "an end of its own": self.end is not None and policy not in ("pyvrp", self.simple_rule),
            "an open route": self.open_route and policy not in self.planners,
            "required places": np.any(self.required) and policy not in ("pyvrp", "local-search"),
        }
        return next((rule for rule, is_ignored in rules.items() if is_ignored), None)

    def keeps_plan(self, policy: str) -> bool:
        return policy == "pyvrp" and (self.home_each_night or self.horizon == 1)

    def describe(self, state: RoutingState, picks: list[int], labels: Labels) -> str:
        day = self.day_facts(state, picks, labels)
        text = f"{plural(len(picks), 'place')}, from {day['stops'][0]} to {day['stops'][-1]}"
        if self.hours and "timetable" in day:
            text += f"; {day['timetable'][0]['leave']} to {day['timetable'][-1]['leave']}"
            text += f", within a shift until {as_clock(self.hours.shift[1])}"
        if self.hours and self.limit is None:
            return text
        limit = "no limit" if self.limit is None else f"a limit of {self.limit:,.6g}"
        relation = "over" if self.excess(day["length"]) else "with"
        return f"{text}; a length of {day['length']:,.6g}, {relation} {limit}"

    def facts(self, state: RoutingState, labels: Labels) -> Json:
        """Positions are on a plane. For a map of the globe they are km east and north."""
        unservable = reasons.unservable(self, state) if self.days_left(state) else []
        facts: Json = {"unservable": labels.named(unservable)}
        facts["has_coordinates"], positions = self.has_coordinates, self.positions
        if self.travel is not None and not self.has_coordinates:
            longest = self.travel[np.isfinite(self.travel)].max()
            positions = positions_from(np.minimum(self.travel, longest))
        facts["positions"] = dict(zip(labels.names, positions.tolist(), strict=True))
        if self.degrees is not None:
            pairs = ({"longitude": x, "latitude": y} for x, y in self.degrees.tolist())
            facts["coordinates"] = dict(zip(labels.names, pairs, strict=True))
        return facts
