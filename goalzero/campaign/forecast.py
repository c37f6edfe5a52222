"""Where a campaign is heading, what more would buy, and what the simple rule would get."""

import dataclasses
import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.random import Generator

from envs.support.estimates import Estimate
from envs.support.progress import progress_bar
from envs.support.validation import MOST_DAYS, MOST_PICKS, Json
from goalzero.campaign.case import Case, CaseState, Plan, Planner
from goalzero.campaign.simulation import (
    checked_plan,
    final_score,
    next_morning,
    planning_rng,
    simulate,
)

_BAND = (10, 90)  # percentiles
_FEWEST_RUNS = 16  # for a band
_PRECISION = 0.008  # a forecast stops once its standard error is this share of its mean


class Forecast:
    """Simulates from one state on. Without a number of runs, it goes on until it is precise."""

    def __init__(
        self, case: Case, state: CaseState, policy: Any, seed: int, runs: int | None
    ) -> None:
        self._case, self._state, self._policy, self._seed = case, state, policy, seed
        usual, most = (runs, runs) if runs else case.simulation_counts()
        # Comparisons are paired on the same chance, so they need only the first runs.
        self._paired = runs or (1 if usual == 1 else max(usual, _FEWEST_RUNS))
        most, planner = max(most, self._paired), _as_suggested(case, state, policy, seed)
        self._picks: list[Plan] = []  # keeping whole states would fill the memory
        scores: list[list[float]] = []
        with progress_bar("forecasting", most, "run", leave=False, delay=2) as bar:
            while len(scores) < self._paired or (len(scores) < most and _is_imprecise(scores)):
                days = simulate(case, state, planner, seed, len(scores))
                played = [(picks, after.score) for picks, after in days]
                self._picks.append([picks for picks, _ in played])
                scores.append([score for _, score in played])
                bar.update()
        self._scores, self.runs = np.array(scores), len(scores)
        self.mean_counts = np.mean([list(map(len, run)) for run in self._picks], axis=0).tolist()
        # By Weibull's rule, a further run falls in the band 8 times in 10 even if the runs are few.
        band = np.percentile(scores, _BAND, axis=0, method="weibull")
        rows = np.transpose([self._scores.mean(axis=0), *band])
        self.bands = [
            {"score": mean, "low": low, "high": high} for mean, low, high in rows.tolist()
        ]

    def median_run(self) -> Iterator[tuple[list[int], CaseState]]:
        """Replays the run whose final score is the median."""
        run = int(np.argsort(self._scores[:, -1])[self.runs // 2])

        def replay(case: Case, state: CaseState, rng: Generator, origin: Any = None) -> Plan:
            return self._picks[run][state.day - origin.day :]

        return simulate(self._case, self._state, replay, self._seed, run)

    def extras(self) -> Iterator[Json]:
        for shown, fields in self._case.extras(self._state):
            if fields.get("horizon", 0) <= MOST_DAYS and fields.get("budget", 0) <= MOST_PICKS:
                left = self._state.budget_left + shown.get("budget", 0)
                state = dataclasses.replace(self._state, budget_left=left, plan_is_current=False)
                gain = self._lead(dataclasses.replace(self._case, **fields), state, self._policy)
                yield {"budget": 0, "days": 0} | shown | {"gain": gain.mean, "sem": gain.sem}

    def simple_rule(self) -> Json:
        state = dataclasses.replace(self._state, plan=(), plan_is_current=False)
        lead = self._lead(self._case, state, rule := self._case.simple_rule)
        score = float(self._scores[:, -1].mean()) + lead.mean
        return {"policy": rule, "score": score, "behind": 0.0 - lead.mean, "sem": lead.sem}

    def _lead(self, case: Case, state: CaseState, policy: Any) -> Estimate:
        """By how much another case or policy ends above this forecast, on the same chance."""
        planner, runs = _as_suggested(case, state, policy, self._seed), range(self._paired)
        bar = progress_bar("comparing", len(runs), "run", iterable=runs, leave=False, delay=2)
        ends = [final_score(simulate(case, state, planner, self._seed, run)) for run in bar]
        return Estimate.of(ends - self._scores[: self._paired, -1])


def _is_imprecise(scores: list[list[float]]) -> bool:
    ends = np.array([run[-1] for run in scores])
    return bool(ends.std() / math.sqrt(ends.size) > _PRECISION * abs(ends.mean()))


def _as_suggested(case: Case, start: CaseState, policy: Any, seed: int) -> Planner:
    """A planner that begins with the campaign's own suggestion, and searches less under chance."""
    plan = checked_plan(case, start, policy, planning_rng(seed, start))
    has_chance = case.simulation_counts()[0] > 1

    def follow(case: Case, state: CaseState, rng: Generator, origin: Any = None) -> Plan:
        if state is start:
            return plan
        state = next_morning(case, state, policy)
        return checked_plan(case, state, policy, rng, origin if has_chance else None)

    return follow
