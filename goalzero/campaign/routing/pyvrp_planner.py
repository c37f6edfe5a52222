"""The planner `pyvrp`. It adds what PyVRP cannot express: a shared budget, and crowding."""

from typing import Any

import numpy as np
from numpy.random import Generator

from goalzero.campaign.case import Plan
from goalzero.campaign.routing.rules import Routes, RoutingRules, RoutingState


def plan_with_pyvrp(
    case: RoutingRules, state: RoutingState, rng: Generator, origin: Any = None
) -> Plan:
    """Plans every day left, or today alone where tomorrow starts wherever today ends."""
    from goalzero.campaign.routing.prize_weights import PrizeWeightSearch  # PyVRP imports slowly

    wanted, budget = int((state.unvisited & (state.profits > 0)).sum()), state.budget_left
    if not (cap := min(case.most_today(state), wanted)):
        return [case.made_legal(state, [])]

    def solve(caps: list[int]) -> Routes:
        return PrizeWeightSearch(case, state, caps, rng).run(list(state.plan), origin is not None)

    days = min(case.days_left(state), wanted, budget)
    routes = solve([cap] * days)
    choices = [_pruned(case, state, routes)]
    if sum(map(len, routes)) > budget:  # also try sharing the budget evenly among the days
        caps = [min(cap, (budget + day) // days) for day in reversed(range(days))]
        choices.append(_pruned(case, state, solve(caps)))
    routes = max(choices, key=lambda routes: sum(state.profits[r].sum() for r in routes))
    if not case.home_each_night:
        return [case.made_legal(state, routes[0])]
    # The richest days come first, in case plans change. A day that starts elsewhere cannot move.
    first = 0 if state.location == case.depot else 1
    routes[first:] = sorted(routes[first:], key=lambda route: -state.profits[route].sum())
    # Pruning can make a route longer, where travel times break the triangle inequality.
    for day, route in enumerate(routes):
        routes[day] = case.made_legal(state, route)
        state = case.end_day(state, routes[day])
    return routes


def _pruned(case: RoutingRules, state: RoutingState, routes: Routes) -> Routes:
    """Drops the poorest visits while they pass the budget, or bring less than their crowding."""
    routes = [list(route) for route in routes]
    while visits := [(route, place) for route in routes for place in route]:
        worth = [state.profits[p] - case.crowding * max(2 * len(r) - 3, 0) for r, p in visits]
        if len(visits) <= state.budget_left and min(worth) > 0:
            break
        route, place = visits[int(np.argmin(worth))]
        route.remove(place)
    return routes
