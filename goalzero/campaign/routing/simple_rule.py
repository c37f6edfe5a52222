"""What a driver would do by hand: go next to wherever brings most for the time that it takes."""

from typing import Any

import numpy as np

from goalzero.campaign.case import Plan
from goalzero.campaign.routing.rules import RoutingRules, RoutingState


def prize_per_minute(case: RoutingRules, state: RoutingState, rng: Any, origin: Any = None) -> Plan:
    """The minutes are those of travel, waiting and the visit. Without hours, length counts."""
    hours, free = case.hours, state.unvisited.copy()
    here, now, length = state.location, hours.departure[state.location] if hours else 0.0, 0.0
    home = [case.home] if case.ends_at_home(state) else []
    worth = case.priorities(state)
    picks: list[int] = []
    while len(picks) < case.most_today(state):
        lengths = length + case.distances[here]
        gains = worth - case.crowding * max(2 * len(picks) - 1, 0)
        able = free & (gains > 0) & case.within_limit(lengths + case.distances[:, home].sum(axis=1))
        ends = hours.finish(now + hours.travel[here]) if hours else lengths
        if hours:
            able &= (
                ends + hours.travel[:, case.home] <= hours.home_by if home else np.isfinite(ends)
            )
        if not able.any():
            break
        efforts = np.maximum(ends - now, 1e-9 * case.diameter)
        here = int(np.where(able, gains / efforts, -1).argmax())
        free[here], now, length = False, ends[here], lengths[here]
        picks.append(here)
    return [case.made_legal(state, picks)]
