"""Plays a planner on a case. Each use of randomness has its own stream under the user's seed."""

import dataclasses
import functools
from collections.abc import Iterator
from typing import Any

from numpy.random import Generator, default_rng

from goalzero.campaign.case import Case, CaseState, Plan, Planner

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
        state = dataclasses.replace(state, plan=plan, plan_is_current=True)
        state = case.simulate_day(state, picks, chance)
        yield picks, state


def final_score(days: Iterator[tuple[list[int], CaseState]]) -> float:
    return [state.score for _, state in days][-1]


def checked_plan(
    case: Case, state: CaseState, policy: Any, rng: Generator, origin: Any = None
) -> Plan:
    """The policy's plan, unless the checker prefers the simple rule's or the earlier plan.

    Only days that keep every rule are returned. In a simulation, legal picks for today suffice.
    """

    def planner(case: Case, state: CaseState, rng: Generator, origin: Any = None) -> Plan:
        if not case.most_today(state):
            return [[]]
        return find_planner(case, policy)(case, state, rng, origin)

    own = state.plan
    if state.plan_is_current:
        own = case.completed(state, own, planner, rng)
    if not state.plan_is_current or case.check_plan(state, own).broken:
        own = planner(case, state, rng, origin)
        if origin is not None and case.check_plan(state, own[:1]).days:
            return own
        own = case.completed(state, own, planner, rng)
    rule = case.planners[case.simple_rule]
    plans = [own, case.completed(state, rule(case, state, rng), rule, rng), state.plan]
    verdicts = [case.check_plan(state, plan) for plan in plans]
    best = max(range(len(plans)), key=lambda index: verdicts[index].rank)
    return [*plans[best], *[[]] * verdicts[best].days][: verdicts[best].days]


def next_morning(case: Case, state: CaseState, policy: Any) -> CaseState:
    """Most policies plan again each day, even if yesterday went as planned."""
    return state if case.keeps_plan(policy) else dataclasses.replace(state, plan_is_current=False)


def planning_rng(seed: int, state: CaseState, run: int = 0) -> Generator:
    """Real days use the stream of run 0, so a forecast without chance is the plan itself."""
    return default_rng([seed, _PLANNING, run, state.day])


def explaining_rng(seed: int, state: CaseState) -> Generator:
    """A certificate holds only on samples that had no part in choosing the picks."""
    return default_rng([seed, _EXPLAINING, state.day])
