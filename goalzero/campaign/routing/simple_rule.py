"""What a driver would do alone: go next to wherever brings most for the time that it takes."""

import numpy as np

from goalzero.campaign.case import Days, Planner
from goalzero.campaign.routing.rules import RoutingRules, RoutingState


def prize_per_minute(rehearsal: RoutingState | None = None) -> Planner:
    """The minutes are those of travel, waiting and the visit. Without a clock, length counts."""

    def plan(case: RoutingRules, morning: RoutingState, random: np.random.Generator) -> Days:
        hours, free, picks = case.hours, morning.unvisited.copy(), []  # type: ignore[var-annotated]
        here, now, length = morning.city, hours.shift[0] if hours else 0.0, 0.0
        homeward = case.ends_at_home(morning)
        while len(picks) < case.most_today(morning):
            lengths = length + case.distances[here]
            whole = lengths + homeward * case.distances[:, case.home]
            gains = morning.profits - case.crowding * max(2 * len(picks) - 1, 0)
            able = free & (gains > 0) & case.within_limit(whole)
            ends = hours.finish(here, now) if hours else lengths
            if hours:
                able &= hours.within_shift(ends + homeward * hours.travel[:, case.home])
            if not able.any():
                break
            efforts = np.maximum(ends - now, 1e-9 * case.span)
            here = int(np.where(able, gains / efforts, -1).argmax())
            free[here], now, length = False, ends[here], lengths[here]
            picks.append(here)
        return [case.made_legal(morning, picks)]

    return plan
