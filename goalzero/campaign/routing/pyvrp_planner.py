"""The planner `pyvrp`, with what PyVRP cannot express: a shared budget, and crowding."""

import numpy as np

from goalzero.campaign.case import Days, Planner
from goalzero.campaign.routing.rules import RoutingRules, RoutingState


def prize_routes(rehearsal: RoutingState | None = None) -> Planner:
    """It plans every day left, or today alone where tomorrow starts wherever today ends."""

    def plan(case: RoutingRules, morning: RoutingState, random: np.random.Generator) -> Days:
        from goalzero.campaign.routing.prize_weights import (
            PrizeWeightSearch,  # PyVRP takes a while to import
        )

        wanted = int((morning.unvisited & (morning.profits > 0)).sum())
        if not (cap := min(case.most_today(morning), wanted)):
            return [case.made_legal(morning, [])]
        days, budget = min(case.days_left(morning), wanted), morning.budget_left

        def solve(caps: list[int]) -> list[list[int]]:
            return PrizeWeightSearch(case, morning, caps, random).run(
                list(morning.plan), quick=bool(rehearsal)
            )

        routes = solve([cap] * min(days, budget))
        choices = [_pruned(case, morning, routes)]
        if sum(map(len, routes)) > budget:
            shares = [(budget + day) // len(routes) for day in reversed(range(len(routes)))]
            choices.append(_pruned(case, morning, solve([min(cap, share) for share in shares])))
        routes = max(choices, key=lambda routes: sum(morning.profits[r].sum() for r in routes))
        if not case.home_each_night:
            return [case.made_legal(morning, routes[0])]
        # The richest days come first, in case plans change.
        fixed = int(morning.city != case.depot)
        routes[fixed:] = sorted(routes[fixed:], key=lambda route: -morning.profits[route].sum())
        # Leaving a place out can make a route longer, where travel times take no short cuts.
        for day, route in enumerate(routes):
            routes[day] = case.made_legal(morning, route)
            morning = case.end_day(morning, routes[day])
        return routes

    return plan


def _pruned(case: RoutingRules, morning: RoutingState, routes: list[list[int]]) -> list[list[int]]:
    """Without the poorest visits that pass the budget, or that bring less than they crowd."""
    routes = [list(route) for route in routes]
    while visits := [(route, place) for route in routes for place in route]:
        worth = [
            morning.profits[place] - case.crowding * max(2 * len(route) - 3, 0)
            for route, place in visits
        ]
        if len(visits) <= morning.budget_left and min(worth) > 0:
            break
        route, place = visits[int(np.argmin(worth))]
        route.remove(place)
    return routes
