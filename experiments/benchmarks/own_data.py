"""Commands on a user's graph."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from experiments.benchmarks.commands import whole_command
from experiments.benchmarks.timing import Benchmarks, Row


def campaign(graph: str | None = None) -> Iterator[Row]:
    """Without a graph, on a random one of NetHEPT's size. The cache is empty at first."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(graph) if graph else random_graph(folder, 15_000, 32_000)
        stored = f"--campaign={folder}/campaign.json"
        for words in (["start", str(path), "--horizon=10", "--budget=60"], ["observe"], ["next"]):
            name = f"goalzero-plan {words[0]} on {path.name}"
            yield whole_command(name, "plan", *words, stored, cache=f"{folder}/cache")


def million_arcs() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        path = random_graph(folder, 200_000, 1_000_000)
        yield whole_command("goalzero-plan inspect on a million arcs", "plan", "inspect", str(path))
        flags = (f"--instance={path}", "--policies=goalzero", "--episodes=1")
        yield whole_command("goalzero-evaluate: an episode of the agent there", "evaluate", *flags)


def random_graph(folder: str, nodes: int, arcs: int) -> Path:
    path = Path(folder, "random.txt")
    np.savetxt(path, np.random.default_rng(0).integers(nodes, size=(arcs, 2)), "%d")
    return path


BENCHMARKS: Benchmarks = {"campaign": campaign, "million-arcs": million_arcs}
