"""A campaign's routes on generated maps, beside the best of several runs of PyVRP alone."""

import functools
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from experiments.benchmarks.timing import Row, time_once
from goalzero import Campaign

_SCALE = 10_000  # PyVRP counts in whole numbers
_PRIZE_WEIGHTS = (1.5, 3, 10, 100)  # PyVRP runs with each, and its best result counts
_STEPS = 10_000


class _Map(NamedTuple):
    """As in Chao's files, each route goes from the first point to the last."""

    points: np.ndarray
    prizes: np.ndarray
    routes: int
    limit: float

    @classmethod
    def generate(cls, places: int, routes: int, limit: float, round_trip: bool) -> "_Map":
        random = np.random.default_rng(places)
        points = random.uniform(0, 100, (places, 2)).round(2)
        prizes = random.integers(1, 101, places)
        points[[0, -1]] = [[50, 50], [50, 50]] if round_trip else [[60, 20], [10, 60]]
        prizes[[0, -1]] = 0
        return cls(points, prizes, routes, limit)

    def score(self, routes: list[list[int]]) -> int:
        """Checks and scores routes by a measure that belongs to neither planner."""
        visits = [place for route in routes for place in route]
        legs = [np.diff(self.points[[0, *route, -1]], axis=0) for route in routes]
        longest = max(np.linalg.norm(leg, axis=1).sum() for leg in legs)
        if longest > self.limit + 1e-3 or len(set(visits)) < len(visits):
            raise RuntimeError("a plan breaks the limit, or visits a place twice")
        return int(self.prizes[visits].sum())


_MAPS = {
    "two short routes among 100 places": (100, 2, 85, False),
    "two long routes among 100 places": (100, 2, 380, False),
    "two round trips among 102 places": (102, 2, 250, True),
    "one tour among 400 places": (400, 1, 760, True),
}


def routes() -> Iterator[Row]:
    for name, sizes in _MAPS.items():
        generated = _Map.generate(*sizes)
        for planner, plan in (("a campaign", _by_campaign), ("PyVRP alone", _by_pyvrp)):
            row, score = time_once(f"{name}: {planner}", functools.partial(plan, generated))
            row.remark = f"score {score:,}"
            yield row


def _by_campaign(generated: _Map) -> int:
    header = f"n {len(generated.points)}\nm {generated.routes}\ntmax {generated.limit}"
    with tempfile.TemporaryDirectory() as folder:
        path, table = Path(folder, "map.txt"), np.c_[generated.points, generated.prizes]
        np.savetxt(path, table, "%g", header=header, comments="")
        campaign = Campaign.start(path)
    while not campaign.finished:
        campaign.observe(campaign.suggest())
    return generated.score([[int(label) - 1 for label in d["chosen"]] for d in campaign.history])


def _by_pyvrp(generated: _Map) -> int:
    # Imported at the top of the file, these would count in every benchmark's memory.
    import pyvrp
    from pyvrp.stop import MaxIterations
    from scipy.spatial import distance_matrix

    points, prizes, count, limit = generated
    lengths = np.ceil(_SCALE * distance_matrix(points, points)).astype(np.int64)
    fleet = [pyvrp.VehicleType(count, [], 0, 1, max_distance=int(_SCALE * limit))]
    locations = [pyvrp.Location(x, y) for x, y in points]
    depots, scores = [pyvrp.Depot(0), pyvrp.Depot(len(points) - 1)], [0]
    for weight in _PRIZE_WEIGHTS:
        rate = weight * _SCALE * count * limit / prizes.sum()
        clients = [
            pyvrp.Client(place, prize=int(rate * prizes[place]), required=False)
            for place in range(1, len(points) - 1)
        ]
        data = pyvrp.ProblemData(locations, clients, depots, fleet, [lengths], [0 * lengths])
        best = pyvrp.solve(data, MaxIterations(_STEPS), collect_stats=False).best
        if best.is_feasible() and best.num_clients():
            found = [[s.idx + 1 for s in route if s.is_client()] for route in best.routes()]
            scores.append(generated.score(found))
    return max(scores)
