"""Simulating policies on a user's case, and choosing among them."""

import dataclasses
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from envs.support.progress import progress_bar
from goalzero.campaign.case import AUTO, Case, CaseState, Planner, plural
from goalzero.campaign.simulation import make_day_planner

_SURE = 2.5  # standard errors by which a rival must beat the favourite
_HOPE = 1.5  # a rival drops out once even this many more would not be enough
_RUNS_BEFORE_DROPPING = 6
_CHANCE, _PLANNING, _EXPLAINING = 1, 2, 3  # streams of randomness


class Choice(NamedTuple):
    policy: str
    reason: str


def choose(case: Case, policy: str, seed: int, morning: CaseState | None = None) -> Choice:
    """Resolves `auto` or a family's name to one policy. Other names stand as they are."""
    if policy != AUTO and policy not in case.families:
        return Choice(policy, "as asked")
    start = morning or case.first_morning()
    names = [n for n in case.candidates(start) if policy == AUTO or n.startswith(f"{policy}-")]
    if len(names) == 1 or not (start.budget_left and case.days_left(start)):
        return Choice(names[0], "there is nothing to compare it with here")

    def score(name: str, run: int, rehearsal: CaseState | None) -> float:
        *_, (_, end) = simulate(case, start, make_day_planner(case, name, rehearsal), seed, run)
        return end.score

    runs, racing = case.simulations, list(range(len(names)))
    scores = np.full((len(names), runs), np.nan)
    with progress_bar("choosing a policy", runs, "run", leave=False, delay=2) as bar:
        for run in range(runs):
            scores[racing, run] = [score(names[row], run, start) for row in racing]
            bar.update()
            if run + 1 >= _RUNS_BEFORE_DROPPING:
                gains, errors = _gains(scores)
                needed = _SURE * errors * np.sqrt((run + 1) / runs)  # to win after all the runs
                racing = [r for r in racing if r == 0 or gains[r] + _HOPE * errors[r] > needed[r]]
            if racing == [0]:
                break
    if runs == 1 and scores.max() > scores[0, 0]:  # with one run, its full search can be afforded
        scores[0, 0] = score(names[0], 0, None)
    return _judge(names, scores)


def simulate(
    case: Case, morning: CaseState, planner: Planner, seed: int, run: int
) -> Iterator[tuple[list[int], CaseState]]:
    """Each day's picks and the morning after. All planners meet the same chance in a run."""
    chance = case.draw_chance(np.random.default_rng([seed, _CHANCE, run]))
    while morning.day < case.horizon:
        days = planner(case, morning, planning_random(seed, morning, run))
        picks = days[0] if days else []
        morning = case.simulate_day(morning, picks, chance)
        yield picks, morning


def with_plan(case: Case, morning: Any, policy: str, seed: int) -> CaseState:
    """The morning with a plan for all the days left, if the policy makes such plans."""
    if morning.settled or not (case.keeps_plan(policy) and case.days_left(morning)):
        return morning
    plan = make_day_planner(case, policy)(case, morning, planning_random(seed, morning))
    return dataclasses.replace(morning, plan=plan, settled=True)


def planning_random(seed: int, morning: CaseState, run: int = 0) -> np.random.Generator:
    """Real days use the randomness of run 0, so a forecast without chance is the plan itself."""
    return np.random.default_rng([seed, _PLANNING, run, morning.day])


def explaining_random(seed: int, morning: CaseState) -> np.random.Generator:
    """A certificate holds only on samples that had no part in the choice."""
    return np.random.default_rng([seed, _EXPLAINING, morning.day])


def _gains(scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row's mean lead over the first and its standard error, in the runs that it played."""
    leads = np.ma.masked_invalid(scores - scores[0])
    errors = leads.std(axis=1, ddof=1) / np.sqrt(leads.count(axis=1))
    return leads.mean(axis=1).filled(0), errors.filled(0)


def _judge(names: list[str], scores: np.ndarray) -> Choice:
    """Few simulations are noisy, so the favourite stays unless a rival is clearly better."""
    gains, errors = _gains(scores)
    margins = gains - _SURE * errors - 1e-9 * np.nanmax(np.abs(scores))
    best = int(np.argmax(np.where(margins > 0, gains, 0)))
    verdict = f"it clearly beat {names[0]}" if best else "no other was clearly better"
    runs, means = np.isfinite(scores).sum(axis=1).tolist(), np.nanmean(scores[0]) + gains
    each = f"{'up to ' if min(runs) < runs[0] else ''}{plural(runs[0], 'simulation')} each"
    listed = ", ".join(f"{name} {mean:,.5g}" for name, mean in zip(names, means, strict=True))
    return Choice(names[best], f"{verdict} in {each} ({listed})")
