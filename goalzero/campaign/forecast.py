"""Where a campaign is heading, and what more would buy."""

import dataclasses
import math
from typing import NamedTuple

import numpy as np

from envs.case import Case, Facts, Morning
from envs.support.progress import progress_bar
from goalzero.policies.bridge import make_planner
from goalzero.policies.choice import simulate
from goalzero.policies.trained import Trained

_BAND = (10, 90)  # percentiles
_MORE = 0.2  # of the budget, and of the days
_FEWEST_RUNS = 16  # for a band


class Forecast(NamedTuple):
    runs: int
    days: list[Facts]  # each day to come: its mean count, and the score with its band
    typical: list[tuple[list[int], Morning]]  # the days of the run whose end is the median
    extras: list[Facts]


def forecast(
    case: Case, morning: Morning, policy: str | Trained, seed: int, runs: int | None
) -> Forecast:
    certain = case.simulations == 1
    runs = runs or (1 if certain else max(case.simulations, _FEWEST_RUNS))
    planner = make_planner(case, policy, quick=not certain)
    more = [{"budget": max(math.ceil(_MORE * case.budget), 1), "days": 0}]
    more += [{"budget": 0, "days": math.ceil(_MORE * case.horizon)}]
    if not case.budget_binds(morning):
        del more[0]
    with progress_bar("forecasting", runs * (1 + len(more)), "run", leave=False, delay=2) as bar:

        def play(budget: int, days: int) -> list[list[tuple[list[int], Morning]]]:
            changed = case.extended(budget, days)
            start = dataclasses.replace(morning, budget_left=morning.budget_left + budget)
            played = []
            for run in range(runs):
                played.append(list(simulate(changed, start, planner, seed, run)))
                bar.update()
            return played

        plain = play(0, 0)
        scores = np.array([[after.score for _, after in run] for run in plain])
        extras = []
        for extra in more:
            gains = np.array([run[-1][1].score for run in play(**extra)]) - scores[:, -1]
            sem = float(gains.std(ddof=1) / math.sqrt(runs)) if runs > 1 else None
            extras.append(extra | {"gain": float(gains.mean()), "sem": sem})
    low, high = np.percentile(scores, _BAND, axis=0)
    counts = np.mean([[len(picks) for picks, _ in run] for run in plain], axis=0)
    rows = np.array([counts, [day.mean() for day in scores.T], low, high]).T.tolist()
    days = [dict(zip(("count", "score", "low", "high"), row, strict=True)) for row in rows]
    median = plain[np.argsort(scores[:, -1])[runs // 2]]
    return Forecast(runs, days, median, extras)
