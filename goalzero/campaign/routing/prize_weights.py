"""Getting the most profit out of PyVRP.

PyVRP minimises length plus lost prizes, while a user wants prizes alone. It searches best when a
route's prizes weigh little more than its length, since it then keeps the route short enough for
more. So several searches race at such weights, and the winner is finished at a weight at which
only prizes count. They stop after set numbers of steps, so the same seed gives the same routes.
"""

import itertools
from collections.abc import Sequence

import numpy as np

from envs.support.progress import progress_bar
from goalzero.campaign.routing.pyvrp_model import LONGEST_LEG, Fleet, Routes
from goalzero.campaign.routing.rules import RoutingRules, RoutingState

_WEIGHTS = (1.25, 1.6, 2.0)  # of the prizes collected, over the length travelled for them
_WEIGHTS_WITH_HOURS = (2.5, 4.0, 6.0)  # visits take time too, which the length leaves out
_GROWTH = 1.5  # of the steps, each time that half of the racers drop out
_MOST_PRIZES = 1e14  # in all, which keeps PyVRP's sums from overflowing


class PrizeWeightSearch:
    def __init__(
        self,
        case: RoutingRules,
        morning: RoutingState,
        caps: list[int],
        random: np.random.Generator,
    ) -> None:
        self._fleet = Fleet(case, morning, caps, int(random.integers(2**31)))
        self._city, self._days, self._random = morning.city, len(caps), random
        self._weights = _WEIGHTS_WITH_HOURS if case.hours else _WEIGHTS
        self._single_tour = len(caps) == 1 and not case.hours

    def run(self, known: Routes, quick: bool) -> Routes:
        """`known` is an earlier plan, which the new one will match or beat."""
        fleet, places = self._fleet, set(self._fleet.places.tolist())
        best = [[place for place in route if place in places] for route in known[: self._days]]
        best += [[] for _ in range(self._days - len(best))]
        if not places:
            return best
        racers, steps = self._effort(quick)
        best = self._finish(best, min(steps, 100))
        if sum(map(len, best)) in (0, len(places)):
            return self._finish(best, 4 * steps)
        starts = [best, *(self._fresh_start(racer) for racer in range(1, racers))]
        field: Sequence[tuple[Routes | None, float]]
        field, memory = list(zip(starts, itertools.cycle(self._weights))), 30
        with progress_bar("routing", 2 * racers - 1, "search", leave=False, delay=3) as bar:
            while field:
                rate, ran = max(fleet.length(best), 1e-3 * LONGEST_LEG) / self._profit(best), []
                for routes, weight in field:
                    ran.append((fleet.improve(routes, rate * weight, steps, 1, memory), weight))
                    bar.update()
                # A shorter route has room for more.
                ran.sort(key=lambda r: 0.3 * fleet.length(r[0]) / rate - self._profit(r[0]))
                best = max([best, *(routes for routes, _ in ran)], key=self._rank)
                field, steps, memory = ran[: len(ran) // 2], int(steps * _GROWTH), 50
        won = fleet.improve(ran[0][0], 5 * rate, steps // 8, 10, 20)
        return self._finish(max(won, best, key=self._rank), steps // 16)

    def _effort(self, quick: bool) -> tuple[int, int]:
        """The number of racers, and each one's steps in the first round."""
        count = self._fleet.places.size
        if quick:
            return 1, min(4 * count, 300)
        if self._single_tour and count <= 600:  # it has most ways to go wrong
            return min(32, 1 + count**2 // 50), min(6 * count, 250 + count, 450)
        return (min(16, 1 + count // 3), min(4 * count, 320)) if count <= 150 else (4, 2_000)

    def _fresh_start(self, racer: int) -> Routes | None:
        """Every other racer on a single tour starts by touring one region."""
        if racer % 2 or not self._single_tour:
            return None
        random, places, lengths = self._random, self._fleet.places, self._fleet.lengths
        away = (
            lengths[random.choice(places), places] + random.random() * lengths[self._city, places]
        )
        appeal = self._fleet.profits[places].clip(1e-9) ** random.uniform(0, 0.7)
        count = max(int(places.size * random.uniform(0.3, 0.9)), 1)
        left, tour = places[np.argsort(away / appeal, kind="stable")[:count]], [self._city]
        while left.size:
            nearest = lengths[tour[-1], left].argmin()
            tour.append(int(left[nearest]))
            left = np.delete(left, nearest)
        return [tour[1:]]

    def _finish(self, routes: Routes, steps: int) -> Routes:
        """At this rate the least prize outweighs any detour."""
        profits = self._fleet.profits[self._fleet.places].clip(1e-12)
        rate = min(4 * LONGEST_LEG / profits.min(), _MOST_PRIZES / profits.sum())
        return self._fleet.improve(routes, rate, steps, 10 * rate / LONGEST_LEG, 20)

    def _profit(self, routes: Routes) -> float:
        return max(float(self._fleet.profits[list(itertools.chain(*routes))].sum()), 1e-3)

    def _rank(self, routes: Routes) -> tuple[float, int]:
        return round(self._profit(routes), 9), -self._fleet.length(routes)
