"""Campaigns on a network: the commands, and the two cascade simulators beside cynetdiff."""

import importlib.util
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

from envs.readers.files import read_network
from experiments.benchmarks.timing import Row, time_calls, time_command
from goalzero.campaign.influence.cascades import WORD, ParallelCascades
from goalzero.campaign.influence.case import InfluenceCase
from goalzero.campaign.labels import Labels

_CASCADES = 1024
_SEEDS = 50


def commands(graph: str | None = None) -> Iterator[Row]:
    """Times a campaign's first day. The default graph is a random one of NetHEPT's size."""
    with tempfile.TemporaryDirectory() as folder:
        graph = graph or _random_graph(folder)
        for words in (["start", graph, "--horizon=10", "--budget=60"], ["observe"], ["next"]):
            name = f"goalzero-plan {words[0]} on {Path(graph).name}"
            stored = f"--campaign={folder}/campaign.json"
            yield time_command(name, "plan", *words, stored, cache=f"{folder}/cache")


def cascades(graph: str | None = None) -> Iterator[Row]:
    """Times cascades that start from the nodes of the highest out-degree."""
    with tempfile.TemporaryDirectory() as folder:
        network = read_network(graph or _random_graph(folder))
    case = InfluenceCase.from_source(network, Labels(network.labels), {})
    random = np.random.default_rng(0)
    seeds, first = np.argsort(-np.bincount(case.tails))[:_SEEDS].tolist(), case.initial_state()

    def at_once() -> float:
        return ParallelCascades(case, _CASCADES // WORD, random).mean_reach(first, seeds)

    def day_by_day() -> float:
        total = 0.0
        for _ in range(_CASCADES):
            state, chance = first, case.draw_chance(random)
            for day in range(case.horizon):
                state = case.simulate_day(state, [] if day else seeds, chance)
            total += state.score
        return total / _CASCADES

    simulators = {"64 to a word": at_once, "day by day": day_by_day}
    if importlib.util.find_spec("cynetdiff"):
        simulators["in cynetdiff"] = _cynetdiff(case, seeds)
    for name, mean_reach in simulators.items():
        row = time_calls(f"{_CASCADES:,} cascades from {_SEEDS} seeds, {name}", mean_reach)
        rate = _CASCADES / row.cpu_seconds
        row.remark = f"{rate:,.0f} cascades a second; mean reach {mean_reach():.1f}"
        yield row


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


def _random_graph(folder: str) -> str:
    path = f"{folder}/random.txt"
    np.savetxt(path, np.random.default_rng(0).integers(15_000, size=(32_000, 2)), "%d")
    return path
