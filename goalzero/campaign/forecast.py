"""Where a campaign is heading, and what more would buy."""

import dataclasses
import math
from typing import Any

import numpy as np

from envs.progress import progress_bar
from goalzero.campaign.choice import make_planner, simulate
from goalzero.campaign.journey import Journey
from goalzero.campaign.model import Model, Morning

_BAND = (10, 90)  # percentiles
_MORE = 0.2  # of the budget, and of the days
_FEWEST_RUNS = 16  # for a band


@dataclasses.dataclass(frozen=True)
class Forecast:
    runs: int
    days: list[dict[str, Any]]  # each day to come: its mean count, and the score with its band
    typical: list[tuple[list[int], Morning]]  # the days of the run whose end is the median
    extras: list[dict[str, Any]]


def forecast(model: Model, morning: Morning, policy: str, seed: int, runs: int | None) -> Forecast:
    certain = isinstance(model, Journey) and model.simulations == 1
    runs = runs or (1 if certain else max(model.simulations, _FEWEST_RUNS))
    planner = make_planner(policy, quick=not certain)
    more = [{"budget": max(math.ceil(_MORE * model.budget), 1), "days": 0}]
    more += [{"budget": 0, "days": math.ceil(_MORE * model.horizon)}]
    if isinstance(model, Journey) and morning.budget_left >= morning.unvisited.sum():  # type: ignore[attr-defined]
        del more[0]  # every place is within the budget already
    with progress_bar("forecasting", runs * (1 + len(more)), "run", leave=False, delay=2) as bar:

        def play(budget: int, days: int) -> list[list[tuple[list[int], Morning]]]:
            changed = model.extended(budget, days)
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
    days = [
        {
            "count": float(np.mean([len(run[day][0]) for run in plain])),
            "score": float(scores[:, day].mean()),
            "low": float(low[day]),
            "high": float(high[day]),
        }
        for day in range(scores.shape[1])
    ]
    median = plain[np.argsort(scores[:, -1])[runs // 2]]
    return Forecast(runs, days, median, extras)
