"""Replays a plan against the user's rules before it is shown.

The checker reads only the stored fields of a case and a state. It calls none of their methods and
imports nothing of the planners, so that a mistake in those cannot hide itself here.
"""

import itertools
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

_DAY = 24 * 60
# Sums may pass a bound by this much, through rounding.
_MINUTES, _SHARE_OF_MONEY, _SHARE_OF_DIAMETER = 2e-6, 1e-11, 2e-6


class Verdict(NamedTuple):
    days: int  # how many days, from today on, keep every rule
    score: float  # what those days gain
    broken: str = ""  # the rule that the next day breaks, with {} for the node
    node: int = 0
    missed: Sequence[int] = ()  # the required places that are left out

    @property
    def rank(self) -> tuple[int, int, float]:
        return self.days, -len(self.missed), self.score


class _BrokenRuleError(Exception):
    """Its arguments are a verdict's `broken` and `node`."""


def check_invitations(case: Any, state: Any, plan: Sequence[list[int]]) -> Verdict:
    """A plan on a network covers today. It has a score only on the last day, when that is exact."""
    picks = plan[0] if plan else []
    try:
        _check_picks(case, picks, state.picks_used)
        for person in picks:
            if not state.inactive[person] or person in state.declined:
                raise _BrokenRuleError("{} has joined or declined already", person)
        if case.money is not None:
            spent = state.spent + math.fsum(case.costs[picks])
            if not spent <= case.money * (1 + _SHARE_OF_MONEY):
                raise _BrokenRuleError("the picks cost more than is left")
    except _BrokenRuleError as error:
        return Verdict(0, 0.0, *error.args)
    if state.day + 1 < case.horizon:
        return Verdict(1, 0.0)
    spreading = state.active.astype(float)
    spreading[picks] = 1 if case.attendance is None else case.attendance[picks]
    unreached = 1 - spreading
    np.multiply.at(unreached, case.heads, 1 - spreading[case.tails] * case.probabilities)
    gain = math.fsum((case.values * (1 - unreached))[state.inactive])
    return Verdict(1, float(f"{gain:.12g}"))


def check_routes(case: Any, state: Any, plan: Sequence[list[int]]) -> Verdict:
    """A plan on a map covers all the days left. A day that it leaves out has no visits."""
    home = case.depot if case.end is None else case.end
    here, used, seen = state.location, state.picks_used, {case.depot, home, *state.visited}
    rounding, days = _SHARE_OF_DIAMETER * case.distances.max(), case.horizon - state.day
    gains: list[float] = []
    for day in range(days):
        picks = plan[day] if day < len(plan) else []
        goes_home = not case.open_route and (case.home_each_night or day == days - 1)
        stops = [here, *picks, home] if goes_home else [here, *picks]
        try:
            _check_picks(case, picks, used)
            for place in seen.intersection(picks):
                raise _BrokenRuleError("{} is visited twice", place)
            length = math.fsum(case.distances[stops[:-1], stops[1:]])
            if case.limit is not None and length > case.limit + rounding:
                if case.penalty is None:
                    too_long = f"is {length:,.6g} long, and the limit is {case.limit:,.6g}"
                    raise _BrokenRuleError(f"the route to {{}} {too_long}", stops[-1])
                gains.append(-case.penalty * (length - case.limit))
            if case.travel is not None:
                _check_hours(case, stops, home)
        except _BrokenRuleError as error:
            return Verdict(day, math.fsum(gains), *error.args)
        gains += [*state.profits[picks], -case.crowding * max(len(picks) - 1, 0) ** 2]
        here, used = case.depot if case.home_each_night else stops[-1], used + len(picks)
        seen.update(picks)
    required = [] if case.required is None else np.flatnonzero(case.required).tolist()
    return Verdict(days, math.fsum(gains), missed=[p for p in required if p not in seen])


def _check_picks(case: Any, picks: list[int], used: int) -> None:
    if len(set(picks)) < len(picks):
        raise _BrokenRuleError("a pick is repeated")
    if case.daily_cap is not None and len(picks) > case.daily_cap:
        raise _BrokenRuleError("there are more picks than a day's cap")
    if not case.uncapped and used + len(picks) > case.budget:
        raise _BrokenRuleError("there are more picks than the budget has left")
    for node in picks:
        if case.excluded is not None and case.excluded[node]:
            raise _BrokenRuleError("{} is excluded", node)


def _check_hours(case: Any, stops: list[int], home: int) -> None:
    now = case.shift[0]
    if stops[0] == case.depot:
        now = _finish(case, case.depot, now, 0)
    for last, place in itertools.pairwise(stops):
        if math.isinf(case.travel[last, place]):
            raise _BrokenRuleError("a leg to {} has no road", place)
        duration = 0 if place == home else case.duration[place]
        now = _finish(case, place, now + case.travel[last, place], duration)


def _finish(case: Any, place: int, arrival: float, duration: float) -> float:
    """The earliest end of a stay, through all of which the place is open and the shift lasts."""
    first, last = case.shift
    windows = []
    for opens, closes in zip(case.open[place], case.close[place], strict=True):
        days = [-_DAY, 0, _DAY] if case.daily_hours else [0]
        if case.daily_hours and math.isinf(closes):  # it opens once, in the night if that fits
            days = [_DAY if 0 < opens < last - _DAY else 0]
        windows += [
            (opens + d, closes + d) for d in days if opens + d < last and closes + d > first
        ]
    start = until = -math.inf
    for opens, closes in sorted(windows):
        if opens > until:  # otherwise this window prolongs the one before
            start = max(arrival, opens)
        until = max(until, closes)
        if start + duration <= min(until, last) + _MINUTES:
            return start + duration
    raise _BrokenRuleError("{} is closed, or the shift is over, when the route gets there", place)
