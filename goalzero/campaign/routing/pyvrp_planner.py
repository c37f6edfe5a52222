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
    from goalzero.campaign.routing.prize_weights import best_routes  # PyVRP imports slowly

    worth, budget = case.priorities(state), state.budget_left
    if not (worth.any() and (cap := case.most_today(state))):
        return [case.made_legal(state, [])]

    def solve(caps: list[int]) -> Routes:
        return best_routes(case, state, caps, rng, quick=origin is not None)

    days = min(case.days_left(state), int(np.count_nonzero(worth)), budget)
    routes = solve([cap] * days)
    choices = [_pruned(case, state, routes)]
    if sum(map(len, routes)) > budget:  # also try sharing the budget evenly among the days
        caps = [min(cap, (budget + day) // days) for day in reversed(range(days))]
        choices.append(_pruned(case, state, solve(caps)))
    routes = max(choices, key=lambda routes: sum(worth[r].sum() for r in routes))
    if not case.home_each_night:
        return [case.made_legal(state, routes[0])]
    # The richest days come first, in case plans change. A day that starts elsewhere cannot move.
    first = 0 if state.location == case.depot else 1
    routes[first:] = sorted(routes[first:], key=lambda route: -worth[route].sum())
    # Pruning can make a route longer, where travel times break the triangle inequality.
    for day, route in enumerate(routes):
        routes[day] = case.made_legal(state, route)
        state = case.end_day(state, routes[day])
    return routes + [[] for _ in range(case.days_left(state))]


def _pruned(case: RoutingRules, state: RoutingState, routes: Routes) -> Routes:
    """Drops the poorest visits while they pass the budget, or bring less than their crowding."""
    routes, profits = [list(route) for route in routes], case.priorities(state)

    def can_go(route: list[int], place: int) -> bool:
        """A visit stays if the only road leads through it."""
        return case.fits(state, [p for p in route if p != place]) or not case.fits(state, route)

    while visits := [(route, place) for route in routes for place in route]:
        worth = [profits[p] - case.crowding * max(2 * len(r) - 3, 0) for r, p in visits]
        over = len(visits) > state.budget_left
        poorest = [visits[i] for i in np.argsort(worth, kind="stable") if over or worth[i] < 0]
        visit = next((each for each in poorest if can_go(*each)), poorest[0] if over else None)
        if visit is None:
            break
        visit[0].remove(visit[1])
    return routes
