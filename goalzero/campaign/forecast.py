"""Where a campaign is heading, and what more would buy."""

import dataclasses
import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from envs.case import Case, Morning, Planner
from envs.support.estimates import Estimate
from envs.support.progress import progress_bar
from envs.support.validation import MOST_DAYS, MOST_PICKS, Json
from goalzero.policies.bridge import make_planner
from goalzero.policies.choice import planning_random, simulate
from goalzero.policies.trained import Trained

_BAND = (10, 90)  # percentiles
_MORE = 0.2  # of the budget, and of the days
_FEWEST_RUNS = 16  # for a band


class Forecast(NamedTuple):
    runs: int
    days: list[Json]  # each day to come: its mean count, and the score with its band
    typical: Iterator[tuple[list[int], Morning]]  # the days of the run whose end is the median
    extras: list[Json]


def forecast(
    case: Case, morning: Morning, policy: str | Trained, seed: int, runs: int | None
) -> Forecast:
    runs = runs or (1 if case.simulations == 1 else max(case.simulations, _FEWEST_RUNS))
    more = [{"budget": max(math.ceil(_MORE * case.budget), 1), "days": 0}] * case.budget_binds(
        morning
    )
    more += [{"budget": 0, "days": math.ceil(_MORE * case.horizon)}]
    more = [
        e
        for e in more
        if case.horizon + e["days"] <= MOST_DAYS and case.budget + e["budget"] <= MOST_PICKS
    ]
    with progress_bar("forecasting", runs * (1 + len(more)), "run", leave=False, delay=2) as bar:

        def play(budget: int, days: int) -> tuple[list[list[list[int]]], np.ndarray]:
            """The picks and the scores, by run and day. Whole mornings would fill the memory."""
            changed = case.extended(budget, days)
            start = dataclasses.replace(morning, budget_left=morning.budget_left + budget)
            planner, picks, scores = _as_suggested(changed, start, policy, seed), [], []
            for run in range(runs):
                played = [
                    (p, after.score) for p, after in simulate(changed, start, planner, seed, run)
                ]
                picks.append([day[0] for day in played])
                scores.append([day[1] for day in played])
                bar.update()
            return picks, np.array(scores)

        picks, scores = play(0, 0)
        gains = [Estimate.of(play(**extra)[1][:, -1] - scores[:, -1]) for extra in more]
    extras = [extra | {"gain": g.mean, "sem": g.sem} for extra, g in zip(more, gains, strict=True)]
    counts = np.mean([list(map(len, run)) for run in picks], axis=0)
    rows = np.array([counts, scores.mean(axis=0), *np.percentile(scores, _BAND, axis=0)]).T.tolist()
    days = [dict(zip(("count", "score", "low", "high"), row, strict=True)) for row in rows]
    median = int(np.argsort(scores[:, -1])[runs // 2])
    again = simulate(
        case, morning, lambda _, now, __: picks[median][now.day - morning.day], seed, median
    )
    return Forecast(runs, days, again, extras)


def _as_suggested(case: Case, morning: Morning, policy: str | Trained, seed: int) -> Planner:
    """Today's picks are those that the campaign suggests. Later days search less, if they vary."""
    later = make_planner(case, policy, quick=case.simulations > 1)
    today = make_planner(case, policy)(case, morning, planning_random(seed, morning))
    return lambda case, now, random: today if now.day == morning.day else later(case, now, random)
