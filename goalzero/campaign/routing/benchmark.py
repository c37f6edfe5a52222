"""Between a user's map and the benchmark's, on which the compiled policies play."""

import numpy as np

from envs.sop.city_map import CityMap, depot_first
from envs.sop.rules import SopState
from goalzero.campaign.case import Benchmark
from goalzero.campaign.routing.rules import RoutingRules, RoutingState

_NEIGHBOURS = 8
_STEEP = 100.0  # the penalty that stands in for a hard limit


def as_benchmark(case: RoutingRules) -> Benchmark:
    """Distances become straight lines, and a hard limit becomes a steep penalty."""
    order, unit = depot_first(case.profits.size, case.depot), case.profits.max() or 1.0
    longest = case.profits.size + 1
    limit = longest if case.limit is None else np.clip(case.limit / case.span, 1e-6, longest)
    penalty = _STEEP if case.penalty is None else case.penalty * case.span / unit
    settings = {"limit": limit, "length_penalty": penalty, "crowding": case.crowding / unit}

    def state_of(now: RoutingState) -> SopState:
        unvisited, city = now.unvisited[order], np.argmax(order == now.city)
        profits = now.profits[order] / unit * unvisited
        fields = (now.day, now.budget_left, profits, unvisited, city, 0.0, 0.0, 0)
        return SopState(*fields)  # type: ignore[arg-type]

    city_map = CityMap.from_any_units(case.positions[order], case.profits[order], _NEIGHBOURS)
    return Benchmark(settings, city_map, order, state_of)
