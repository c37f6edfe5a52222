"""Why a route is as it is: its timetable, what each visit costs, and what no route can serve."""

from typing import Any

import numpy as np

from envs.readers.clock import as_clock
from envs.support.validation import Json
from goalzero.campaign.labels import Labels
from goalzero.campaign.routing.rules import RoutingRules, RoutingState


def day_facts(case: RoutingRules, state: RoutingState, picks: list[int], labels: Labels) -> Json:
    """The day's stops, length and gains, and its times if the case has hours."""
    stops = case.stops(state, picks)
    facts: Json = {"stops": labels.named(stops), "gains": state.profits[picks].tolist()}
    if case.has_coordinates:
        facts["length"] = case.length(state, picks)
    if not (hours := case.hours) or np.isinf(hours.travel[stops[:-1], stops[1:]]).any():
        return facts
    times = hours.timetable(stops)
    shown = [
        {
            "place": labels.names[stop.node],
            "travel": round(stop.travel, 2),
            "arrive": as_clock(stop.arrive),
            "wait": round(stop.start - stop.arrive, 2),
            "start": as_clock(stop.start),
            "leave": as_clock(stop.leave),
        }
        for stop in times
    ]
    late = labels.named(hours.late(stops))
    minutes = round(times[-1].leave - times[0].leave, 2)
    return facts | {"timetable": shown, "minutes": minutes, "late": late}


def explain(
    case: RoutingRules, state: RoutingState, picks: list[int], labels: Labels, rng: Any
) -> Json:
    """A visit costs what the day would save without it, in minutes if the case has hours.

    Its next best choice is the richest place that fits in its stead and is in no planned route.
    """
    hours, stops = case.hours, case.stops(state, picks)
    spare = state.unvisited & (state.profits > 0)
    spare[[place for route in [picks, *state.plan] for place in route]] = False
    length, rows = case.length(state, picks), []
    if hours:
        times, latest = hours.earliest(stops), [*hours.latest_arrivals(stops), np.inf]
    for index, pick in enumerate(picks):
        before, after = stops[index], stops[index + 2 : index + 3]
        detours = _detours(case.distances, before, after)
        able, cost = spare & case.within_limit(length - detours[pick] + detours), detours[pick]
        if hours:
            ends = hours.finish(times[index].leave + hours.travel[before])
            able &= np.isfinite(ends)
            able &= ends + hours.travel[:, after].sum(axis=1) <= latest[index + 1]
            cost = _detours(hours.travel, before, after)[pick] + hours.duration[pick]
        other = int(np.where(able, state.profits, -1).argmax())
        rival = {"node": labels.names[other], "gain": float(state.profits[other])}
        own = {"node": labels.names[pick], "gain": float(state.profits[pick])}
        rows.append(own | {"cost": float(cost), "next_best": rival if able.any() else None})
    why: Json = {"reasons": rows, "gain": sum(row["gain"] for row in rows)}
    why |= {"cost_unit": "minutes" if hours else "length"}
    why |= {"unservable": labels.named(unservable(case, state))}
    return day_facts(case, state, picks, labels) | why


def unservable(case: RoutingRules, state: RoutingState) -> list[int]:
    return np.flatnonzero(state.unvisited & ~case.servable(state)).tolist()


def _detours(legs: np.ndarray, before: int, after: list[int]) -> np.ndarray:
    """[N] What going through each place adds. `after` is empty where the day ends there."""
    direct = np.nan_to_num(legs[before, after], posinf=0).sum()  # no road, so nothing is saved
    return legs[before] + legs[:, after].sum(axis=1) - direct
