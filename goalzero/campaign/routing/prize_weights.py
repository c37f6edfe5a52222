"""Searches over the weight of the prizes, to get the most profit out of PyVRP.

PyVRP minimises length plus lost prizes, while a user wants prizes alone. It searches best when a
route's prizes weigh little more than its length, since it then keeps the route short enough for
more. So searches at several such weights compete by successive halving, and the winner is finished
at a weight at which only prizes count. Steps are counted, so the same seed gives the same routes.
"""

import itertools
import math
from collections.abc import Sequence

import numpy as np
from numpy.random import Generator

from envs.support.progress import progress_bar
from goalzero.campaign.routing.pyvrp_model import LONGEST_LEG, Goal, PyVRPModel
from goalzero.campaign.routing.rules import Routes, RoutingRules, RoutingState

_WEIGHTS = (1.25, 1.6, 2.0)  # a route's prizes, as a multiple of its length
_WEIGHTS_WITH_HOURS = (2.5, 4.0, 6.0)  # visits take time too, which the length leaves out
_GROWTH = 1.5  # the factor on the steps each time that half of the searches drop out
_MOST_PRIZES = 1e14  # the largest sum of prizes, which keeps PyVRP's sums from overflowing
_SMALL, _LARGE = 1e-3, 0.03  # prizes, as shares of the largest one


def best_routes(
    case: RoutingRules, state: RoutingState, caps: list[int], rng: Generator, quick: bool
) -> Routes:
    """Plans a day for each cap on the visits.

    A broken limit has a bounded price in PyVRP, so one search can weigh only prizes of like size.
    While far smaller prizes are left over, the large ones are settled and the search runs again:
    PyVRP must then keep those that were visited. Required places are the largest prizes of all.
    """
    servable = case.servable(state)
    worth = profits = case.priorities(state) * servable
    # Where roads are missing, the way may lead through a place that is worth nothing.
    passable = servable & (case.travel is not None and np.isinf(case.travel).any())
    known, required = list(state.plan), np.zeros_like(servable)
    routes: Routes = [[] for _ in caps]
    while profits.any():
        goal = Goal(caps, profits, passable | required | (profits > 0), required)
        found = _PrizeWeightSearch(case, state, goal, rng).run(known, quick)
        known = routes = max(found, routes, key=lambda r: math.fsum(worth[[*itertools.chain(*r)]]))
        visited = np.isin(np.arange(profits.size), [*itertools.chain(*routes)])
        if not np.any(~visited & (profits > 0) & (profits < _SMALL * profits.max())):
            break
        settled = profits >= _LARGE * profits.max()
        required, profits = required | (settled & visited), np.where(settled, 0, profits)
    return routes


class _PrizeWeightSearch:
    def __init__(self, case: RoutingRules, state: RoutingState, goal: Goal, rng: Generator) -> None:
        self._model = PyVRPModel(case, state, goal, int(rng.integers(2**31)))
        self._start, self._days, self._rng = state.location, len(goal.caps), rng
        self._weights = _WEIGHTS_WITH_HOURS if case.hours else _WEIGHTS
        self._single_tour = self._days == 1 and not case.hours

    def run(self, known: Routes, quick: bool) -> Routes:
        """`known` is an earlier plan, which the new one will match or beat."""
        model, places = self._model, set(self._model.places.tolist())
        best = [[place for place in route if place in places] for route in known[: self._days]]
        best += [[] for _ in range(self._days - len(best))]
        if not places:
            return best
        searches, steps = self._effort(quick)
        best = self._finish(best, min(steps, 100))
        if sum(map(len, best)) == len(places):
            return self._finish(best, 4 * steps)
        starts = [best, *(self._fresh_start(index) for index in range(1, searches))]
        entrants: Sequence[tuple[Routes | None, float]]
        entrants, history = list(zip(starts, itertools.cycle(self._weights))), 30
        with progress_bar("routing", 2 * searches - 1, "search", leave=False, delay=3) as bar:
            while entrants:
                rate, ran = max(model.length(best), 1e-3 * LONGEST_LEG) / self._profit(best), []
                for routes, weight in entrants:
                    ran.append((model.improve(routes, rate * weight, steps, 1, history), weight))
                    bar.update()
                # A shorter route has room for more.
                ran.sort(key=lambda r: 0.3 * model.length(r[0]) / rate - self._profit(r[0]))
                best = max([best, *(routes for routes, _ in ran)], key=self._rank)
                entrants, steps, history = ran[: len(ran) // 2], int(steps * _GROWTH), 50
        won = model.improve(ran[0][0], 5 * rate, steps // 8, 10, 20)
        return self._finish(max(won, best, key=self._rank), steps // 16)

    def _effort(self, quick: bool) -> tuple[int, int]:
        """The number of searches, and each one's steps in the first round."""
        count = self._model.places.size
        if quick:
            return 1, min(4 * count, 300)
        if self._single_tour and count <= 600:  # one long tour has the most local optima
            return min(32, 1 + count**2 // 50), min(6 * count, 250 + count, 450)
        return (min(16, 1 + count // 3), min(4 * count, 320)) if count <= 150 else (4, 2_000)

    def _fresh_start(self, index: int) -> Routes | None:
        """On a single tour, every other search starts from a nearest-neighbour tour of a region."""
        if index % 2 or not self._single_tour:
            return None
        rng, places, lengths = self._rng, self._model.places, self._model.lengths
        away = lengths[rng.choice(places), places] + rng.random() * lengths[self._start, places]
        appeal = self._model.profits[places].clip(1e-9) ** rng.uniform(0, 0.7)
        count = max(int(places.size * rng.uniform(0.3, 0.9)), 1)
        left, tour = places[np.argsort(away / appeal, kind="stable")[:count]], [self._start]
        while left.size:
            nearest = lengths[tour[-1], left].argmin()
            tour.append(int(left[nearest]))
            left = np.delete(left, nearest)
        return [tour[1:]]

    def _finish(self, routes: Routes, steps: int) -> Routes:
        """Searches at a rate at which every prize but a small one outweighs any detour."""
        profits = self._model.profits[self._model.profits > 0]
        rate = min(4 * LONGEST_LEG / max(profits.min(), _SMALL), _MOST_PRIZES / profits.sum())
        return self._model.improve(routes, rate, steps, 10 * rate / LONGEST_LEG, 20)

    def _profit(self, routes: Routes) -> float:
        return max(float(self._model.profits[list(itertools.chain(*routes))].sum()), 1e-3)

    def _rank(self, routes: Routes) -> tuple[float, int]:
        return round(self._profit(routes), 9), -self._model.length(routes)
