"""The campaign's two simulators of spread, beside cynetdiff."""

import importlib.util
import tempfile
from collections.abc import Callable, Iterator

import numpy as np

from envs.readers.files import read_network
from experiments.benchmarks.own_data import random_graph
from experiments.benchmarks.timing import Benchmarks, Row, time_calls
from goalzero.campaign.influence.cascades import WORD, Worlds
from goalzero.campaign.influence.case import InfluenceCase

_CASCADES = 1024
_SEEDS = 50


def cascades(graph: str | None = None) -> Iterator[Row]:
    """From the nodes of the most arcs. Without a graph, on a random one of NetHEPT's size."""
    with tempfile.TemporaryDirectory() as folder:
        network = read_network(graph or str(random_graph(folder, 15_000, 32_000)))
    case, _ = InfluenceCase.set_up(network, {"budget": _SEEDS}, None)
    random = np.random.default_rng(0)
    seeds, first = np.argsort(-np.bincount(case.tails))[:_SEEDS].tolist(), case.first_morning()

    def at_once() -> float:
        return Worlds(case, _CASCADES // WORD, random).mean_reach(first, seeds)

    def day_by_day() -> float:
        total = 0.0
        for _ in range(_CASCADES):
            morning, chance = first, case.draw_chance(random)
            for day in range(case.horizon):
                morning = case.simulate_day(morning, [] if day else seeds, chance)
            total += morning.score
        return total / _CASCADES

    rows = [_timed("64 to a word", at_once), _timed("day by day", day_by_day)]
    if importlib.util.find_spec("cynetdiff"):
        peer = _timed("in cynetdiff", _cynetdiff(case, seeds))
        rows = [row.noting(f"{peer.cpu_seconds / row.cpu_seconds:.2f}× cynetdiff") for row in rows]
        rows.append(peer)
    yield from rows


def _timed(how: str, mean_reach: Callable[[], float]) -> Row:
    cpu, wall = time_calls(mean_reach)
    remark = f"{_CASCADES / cpu:,.0f} cascades a second; mean reach {mean_reach():.1f}"
    return Row(f"{_CASCADES:,} cascades from {_SEEDS} seeds, {how}", None, cpu, wall, remark=remark)


def _cynetdiff(case: InfluenceCase, seeds: list[int]) -> Callable[[], float]:
    from cynetdiff.models import IndependentCascadeModel
    from scipy.sparse import csr_array

    size = (case.values.size,) * 2
    arcs = csr_array((case.probabilities.astype(np.float32), (case.tails, case.heads)), size)
    model = IndependentCascadeModel(
        arcs.indptr[:-1].astype(np.uint32),
        arcs.indices.astype(np.uint32),
        activation_probs=arcs.data,
        rng=0,
    )
    model.set_seeds(seeds)

    def mean_reach() -> float:
        total = 0
        for _ in range(_CASCADES):
            model.reset_model()
            for _ in range(case.horizon):
                model.advance_model()
            total += model.get_num_activated_nodes()
        return total / _CASCADES

    return mean_reach


BENCHMARKS: Benchmarks = {"cascades": cascades}
