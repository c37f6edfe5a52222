"""Between a user's network and the benchmark's, on which the compiled policies play."""

import numpy as np

from envs.aim.graph import Graph
from envs.aim.rules import AimState
from goalzero.campaign.case import Benchmark
from goalzero.campaign.influence.rules import InfluenceRules, InfluenceState


def as_benchmark(case: InfluenceRules) -> Benchmark:
    """Barred nodes count as removed, and all values as equal."""

    def state_of(now: InfluenceState) -> AimState:
        return AimState(*(now.day, now.budget_left, now.open_to_picks, now.active, 0))  # type: ignore[arg-type]

    graph = Graph.from_arcs(case.values.size, case.tails, case.heads, case.probabilities)
    return Benchmark({}, graph, np.arange(case.values.size), state_of)
