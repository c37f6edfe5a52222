"""A campaign's report as plain data: the days observed beside their forecast, and those to come."""

import functools
from collections.abc import Callable
from typing import Any

from envs.support.validation import Json
from goalzero.campaign.case import CaseState
from goalzero.campaign.forecast import Forecast
from goalzero.campaign.stage import Stage

_BAND = ("score", "low", "high")


def make_report(
    stages: list[Stage], policy_of: Callable[[Stage], Any], seed: int, runs: int | None
) -> Json:
    @functools.cache
    def forecast(index: int) -> Forecast:
        stage = stages[index]
        return Forecast(stage.case, stage.morning, policy_of(stage), seed, runs)

    @functools.cache
    def foreseen(index: int) -> list[Json]:
        return [{name: day[name] for name in _BAND} for day in forecast(index).days()]

    # A day is held against the forecast from the start, or from the latest amendment before it.
    days, since, earlier = [], 0, None
    for index, stage in enumerate(stages[1:], start=1):
        if not stage.day:
            since = index
            continue
        morning, score = stages[index - 1].morning, stage.morning.score
        picks, first = stage.labels.indices(stage.day["chosen"]), stages[since].morning.day
        expected = foreseen(since)[morning.day - first]
        earlier = {"day": first + 1} | foreseen(since)[-1]
        day: Json = {"observed": True, "count": len(picks)} | dict.fromkeys(_BAND, score)
        day |= {"expected": expected, "outside": _side(score, expected)}
        days.append(day | _facts(stage, morning, picks, stage.morning))

    case, labels, choice, now, *_ = stage = stages[-1]
    ahead: Json = {"simulations": 0, "extras": [], "simple_rule": None}
    if case.days_left(now):
        coming, morning = forecast(len(stages) - 1), now
        for day, (picks, after) in zip(coming.days(), coming.typical(), strict=True):
            days.append({"observed": False} | day | _facts(stage, morning, picks, after))
            morning = after
        ahead = {"simulations": coming.runs, "extras": coming.extras()}
        ahead["simple_rule"] = coming.simple_rule()
    return (
        {"problem": case.problem, **choice._asdict(), "score": now.score}
        | case.accounts(now)
        | {"forecast": {name: days[-1][name] for name in _BAND}, "earlier_forecast": earlier}
        | ahead
        | {"days": [{"day": number} | day for number, day in enumerate(days, start=1)]}
        | {"amendments": [each.amendment for each in stages if each.amendment]}
        | case.outlook(now, labels)
        | case.report_facts(labels)
    )


def _facts(stage: Stage, morning: CaseState, picks: list[int], after: CaseState) -> Json:
    case, labels = stage.case, stage.labels
    facts = case.day_facts(morning, picks, labels) | case.accounts(after)
    return {"picks": labels.named(picks)} | facts


def _side(score: float, band: Json) -> str | None:
    rounding = 1e-9 * abs(score)
    if score < band["low"] - rounding:
        return "below"
    return "above" if score > band["high"] + rounding else None
