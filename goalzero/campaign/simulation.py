"""Plays a planner on a case. Each use of randomness has its own stream under the user's seed."""

import dataclasses
import functools
from collections.abc import Iterator
from typing import Any

from numpy.random import Generator, default_rng

from goalzero.campaign.case import Case, CaseState, Planner

_CHANCE, _PLANNING, _EXPLAINING = 1, 2, 3


def find_planner(case: Case, policy: Any) -> Planner:
    """The policy is a name, or the trained agent that a campaign holds."""
    if policy in case.planners:
        return case.planners[policy]
    from goalzero.campaign.compiled import plan_compiled  # it imports JAX

    return functools.partial(plan_compiled, policy)


def simulate(
    case: Case, start: CaseState, planner: Planner, seed: int, run: int, quick: bool = True
) -> Iterator[tuple[list[int], CaseState]]:
    """Yields each day's picks and the state after. All planners meet the same chance in a run."""
    chance, state = case.draw_chance(default_rng([seed, _CHANCE, run])), start
    while case.days_left(state):
        plan = planner(case, state, planning_rng(seed, state, run), start if quick else None)
        picks = plan[0] if plan else []
        state = case.simulate_day(state, picks, chance)
        yield picks, state


def final_score(days: Iterator[tuple[list[int], CaseState]]) -> float:
    return [state.score for _, state in days][-1]


def with_plan(case: Case, state: CaseState, policy: str, seed: int) -> CaseState:
    """Gives the state a plan for all the days left, if the policy makes such plans."""
    if state.plan_is_current or not (case.keeps_plan(policy) and case.days_left(state)):
        return state
    plan = case.planners[policy](case, state, planning_rng(seed, state))
    return dataclasses.replace(state, plan=plan, plan_is_current=True)


def planning_rng(seed: int, state: CaseState, run: int = 0) -> Generator:
    """Real days use the stream of run 0, so a forecast without chance is the plan itself."""
    return default_rng([seed, _PLANNING, run, state.day])


def explaining_rng(seed: int, state: CaseState) -> Generator:
    """A certificate holds only on samples that had no part in choosing the picks."""
    return default_rng([seed, _EXPLAINING, state.day])
