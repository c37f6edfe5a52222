"""Where a campaign is heading, what more would buy, and what the simple rule would get."""

import dataclasses
import math
from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from envs.support.estimates import Estimate
from envs.support.progress import progress_bar
from envs.support.validation import MOST_DAYS, MOST_PICKS, Json
from goalzero.campaign.case import Case, CaseState, Days, Planner
from goalzero.campaign.selection import planning_random, simulate
from goalzero.campaign.simulation import make_day_planner

if TYPE_CHECKING:
    from goalzero.policies.trained import Trained

_BAND = (10, 90)  # percentiles
_FEWEST_RUNS = 16  # for a band
_PRECISION = 0.008  # the standard error, as a part of the mean, at which a forecast is sure enough


class Forecast:
    """Simulations from one morning on. Without a number of runs, it goes on until it is sure."""

    def __init__(
        self, case: Case, morning: CaseState, policy: "str | Trained", seed: int, runs: int | None
    ) -> None:
        self._case, self._morning, self._policy, self._seed = case, morning, policy, seed
        # The comparisons are on the same chance, so they need no more than the fewest runs.
        self._paired = runs or (1 if case.simulations == 1 else max(case.simulations, _FEWEST_RUNS))
        most = runs or max(self._paired, case.most_simulations)
        planner = _as_suggested(case, morning, policy, seed)
        self._picks: list[list[list[int]]] = []  # whole mornings would fill the memory
        scores: list[list[float]] = []
        with progress_bar("forecasting", most, "run", leave=False, delay=2) as bar:
            while len(scores) < self._paired or (len(scores) < most and _is_unsure(scores)):
                days = simulate(case, morning, planner, seed, len(scores))
                played = [(picks, after.score) for picks, after in days]
                self._picks.append([picks for picks, _ in played])
                scores.append([score for _, score in played])
                bar.update()
        self._scores, self.runs = np.array(scores), len(scores)

    def days(self) -> list[Json]:
        """Each day to come: its mean count, and the score with its band."""
        counts = np.mean([list(map(len, run)) for run in self._picks], axis=0)
        band = np.percentile(self._scores, _BAND, axis=0)
        rows = np.array([counts, self._scores.mean(axis=0), *band]).T.tolist()
        return [dict(zip(("count", "score", "low", "high"), row, strict=True)) for row in rows]

    def typical(self) -> Iterator[tuple[list[int], CaseState]]:
        """The days of the run whose end is the median."""
        run, first = int(np.argsort(self._scores[:, -1])[self.runs // 2]), self._morning.day

        def again(case: Case, morning: CaseState, random: np.random.Generator) -> Days:
            return [self._picks[run][morning.day - first]]

        return simulate(self._case, self._morning, again, self._seed, run)

    def extras(self) -> list[Json]:
        rows = []
        for more in self._case.extras(self._morning):
            extra = {"budget": 0, "days": 0} | more
            days, picks = self._case.horizon + extra["days"], self._case.budget + extra["budget"]
            if days <= MOST_DAYS and picks <= MOST_PICKS:
                case, left = (
                    self._case.extended(**more),
                    self._morning.budget_left + extra["budget"],
                )
                morning = dataclasses.replace(self._morning, budget_left=left, settled=False)
                gain = self._lead(case, morning, self._policy)
                rows.append(extra | {"gain": gain.mean, "sem": gain.sem})
        return rows

    def simple_rule(self) -> Json:
        morning = dataclasses.replace(self._morning, plan=(), settled=False)
        lead = self._lead(self._case, morning, rule := self._case.simple_rule)
        score = float(self._scores[:, -1].mean()) + lead.mean
        return {"policy": rule, "score": score, "behind": 0.0 - lead.mean, "sem": lead.sem}

    def _lead(self, case: Case, morning: CaseState, policy: "str | Trained") -> Estimate:
        planner, ends = _as_suggested(case, morning, policy, self._seed), []
        for run in progress_bar(
            "comparing", self._paired, "run", iterable=range(self._paired), leave=False, delay=2
        ):
            for _, after in simulate(case, morning, planner, self._seed, run):
                score = after.score
            ends.append(score)
        return Estimate.of(ends - self._scores[: self._paired, -1])


def _is_unsure(scores: list[list[float]]) -> bool:
    ends = np.array([run[-1] for run in scores])
    return bool(ends.std() / math.sqrt(ends.size) > _PRECISION * abs(ends.mean()))


def _as_suggested(case: Case, morning: CaseState, policy: "str | Trained", seed: int) -> Planner:
    """Today's picks are those that the campaign suggests. Later days search less, if they vary."""
    chancy, first = case.simulations > 1, morning.day
    later = make_day_planner(case, policy, morning if chancy else None)
    plan = morning.plan
    if not morning.settled:
        plan = make_day_planner(case, policy)(case, morning, planning_random(seed, morning))
    kept = case.keeps_plan(str(policy))

    def planner(case: Case, now: CaseState, random: np.random.Generator) -> Days:
        rest = plan[now.day - first :]
        if now.day == first or (kept and not chancy):
            return rest
        return later(case, dataclasses.replace(now, plan=rest), random)

    return planner
