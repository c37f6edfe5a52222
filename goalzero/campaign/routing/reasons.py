"""Why a route is as it is: its timetable, what each visit costs, and what no route can serve."""

import numpy as np

from envs.readers.clock import as_clock
from envs.support.validation import Json
from goalzero.campaign.labels import Labels
from goalzero.campaign.routing.rules import RoutingRules, RoutingState


def timetable(case: RoutingRules, morning: RoutingState, picks: list[int], labels: Labels) -> Json:
    """The day's stops and length, and its times if it has a clock."""
    stops = case.stops(morning, picks)
    facts: Json = {"stops": labels.named(stops), "length": case.length(morning, picks)}
    if not (hours := case.hours):
        return facts
    calls = hours.timetable(stops, len(picks))
    rows = [
        {
            "place": labels.names[call.node],
            "travel": round(call.travel, 2),
            "arrive": as_clock(call.arrive),
            "wait": round(call.start - call.arrive, 2),
            "start": as_clock(call.start),
            "leave": as_clock(call.leave),
        }
        for call in calls
    ]
    late = labels.named(hours.late(stops, len(picks)))
    minutes = round(calls[-1].leave - hours.shift[0], 2)
    return facts | {"timetable": rows, "minutes": minutes, "late": late}


def reasons(
    case: RoutingRules, morning: RoutingState, picks: list[int], labels: Labels
) -> list[Json]:
    """A visit costs what the day would save without it, in minutes if there is a clock.

    Its next best choice is the richest place that fits in its stead and is in no planned route.
    """
    hours, stops = case.hours, case.stops(morning, picks)
    spare = morning.unvisited & (morning.profits > 0)
    spare[[place for route in [picks, *morning.plan] for place in route]] = False
    length, rows = case.length(morning, picks), []
    if hours:
        calls = hours.timetable(stops, len(picks))
        latest = [*hours.latest_arrivals(stops, len(picks)), np.inf]
    for index, pick in enumerate(picks):
        before, after = stops[index], stops[index + 2 : index + 3]
        detours = _detours(case.distances, before, after)
        able, cost = spare & case.within_limit(length - detours[pick] + detours), detours[pick]
        if hours:
            ends = hours.finish(before, calls[index].leave)
            able &= np.isfinite(ends)
            able &= ends + hours.travel[:, after].sum(axis=1) <= latest[index + 1]
            cost = _detours(hours.travel, before, after)[pick] + hours.duration[pick]
        other = int(np.where(able, morning.profits, -1).argmax())
        rival = {"node": labels.names[other], "gain": float(morning.profits[other])}
        own = {"node": labels.names[pick], "gain": float(morning.profits[pick])}
        rows.append(own | {"cost": float(cost), "next_best": rival if able.any() else None})
    return rows


def unservable(case: RoutingRules, morning: RoutingState) -> list[int]:
    """The places that no legal route can visit, even one that serves them alone."""
    hours, able = case.hours, np.ones(case.profits.size, bool)
    days = 1 if case.home_each_night else case.days_left(morning)
    starts = [morning.city, *[case.depot] * case.home_each_night]
    if np.isfinite(case.hard_limit):
        there, back = _shortest(case.distances, starts), _shortest(case.distances.T, [case.home])
        able &= there + back <= days * case.hard_limit
    if hours:
        # A way through other places can be quicker than the direct one.
        there = _shortest(hours.travel + hours.duration, starts) - hours.duration
        back = _shortest(hours.travel.T + hours.duration, [case.home]) - hours.duration
        one_day = days == 1
        ends = np.maximum(hours.shift[0] + one_day * there, hours.open) + hours.duration
        able &= (ends <= hours.deadline) & hours.within_shift(ends + one_day * back)
    return np.flatnonzero(morning.unvisited & ~able).tolist()


def _detours(legs: np.ndarray, before: int, after: list[int]) -> np.ndarray:
    """[N] What going through each place adds. `after` is empty where the day ends there."""
    return legs[before] + legs[:, after].sum(axis=1) - legs[before, after].sum()


def _shortest(legs: np.ndarray, starts: list[int]) -> np.ndarray:
    """[N] The least sum of legs from any of the starts, by Dijkstra's method."""
    best, done = np.full(len(legs), np.inf), np.zeros(len(legs), bool)
    best[starts] = 0
    for _ in range(len(legs)):
        done[nearest := np.where(done, np.inf, best).argmin()] = True
        best = np.minimum(best, best[nearest] + legs[nearest])
    return best
