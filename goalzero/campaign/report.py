"""A campaign's report as plain data: the days observed beside their forecast, and those to come."""

import functools
from collections.abc import Callable

from envs.support.validation import Json
from goalzero.campaign.case import CaseState
from goalzero.campaign.forecast import Forecast
from goalzero.campaign.storage import Snapshot


def make_report(snapshots: list[Snapshot], forecast_from: Callable[[Snapshot], Forecast]) -> Json:
    forecast_from = functools.cache(forecast_from)
    # A day is held against the forecast from the start, or from the latest amendment before it.
    days, state, base, earlier = [], snapshots[0].state, snapshots[0], None
    for now in snapshots[1:]:
        if now.observation:
            bands, score = forecast_from(base).bands, now.state.score
            expected = dict(bands[state.day - base.state.day])
            earlier = {"day": base.state.day + 1} | bands[-1]
            picks = now.labels.indices(now.observation["chosen"])
            day: Json = {"observed": True, "count": len(picks)} | dict.fromkeys(expected, score)
            day |= {"expected": expected, "outside": _side_of_band(score, expected)}
            days.append(day | _day_facts(now, state, picks, now.state))
        else:
            base = now
        state = now.state

    now = snapshots[-1]
    ahead: Json = {"simulations": 0, "extras": [], "simple_rule": None}
    if now.case.days_left(state):
        forecast = forecast_from(now)
        for index, (picks, after) in enumerate(forecast.median_run()):
            day = {"observed": False, "count": forecast.mean_counts[index]} | forecast.bands[index]
            days.append(day | _day_facts(now, state, picks, after))
            state = after
        ahead = {"simulations": forecast.runs, "extras": list(forecast.extras())}
        ahead["simple_rule"] = forecast.simple_rule()
    return {
        "problem": now.case.problem,
        **now.choice._asdict(),
        "score": now.state.score,
        **now.case.accounts(now.state),
        "forecast": {name: days[-1][name] for name in ("score", "low", "high")},
        "earlier_forecast": earlier,
        **ahead,
        "days": [{"day": number} | day for number, day in enumerate(days, start=1)],
        "amendments": [each.amendment for each in snapshots if each.amendment],
        **now.case.facts(now.state, now.labels),
    }


def _day_facts(now: Snapshot, before: CaseState, picks: list[int], after: CaseState) -> Json:
    facts = now.case.day_facts(before, picks, now.labels) | now.case.accounts(after)
    return {"picks": now.labels.named(picks)} | facts


def _side_of_band(score: float, band: Json) -> str | None:
    rounding = 1e-9 * abs(score)
    if score < band["low"] - rounding:
        return "below"
    return "above" if score > band["high"] + rounding else None
