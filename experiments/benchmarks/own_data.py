"""Commands on a user's graph."""

import os
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from experiments.benchmarks.commands import launch
from experiments.benchmarks.timing import Benchmarks, Row
from experiments.runner.machine import to_mib


def campaign(graph: str | None = None) -> Iterator[Row]:
    """Without a graph, on a random one of NetHEPT's size."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(graph) if graph else _random_graph(folder, 15_000, 32_000)
        stored = f"--campaign={folder}/campaign.json"
        for words in (["start", str(path), "--horizon=10", "--budget=60"], ["observe"], ["next"]):
            yield _whole_command(f"goalzero-plan {words[0]} on {path.name}", "plan", *words, stored)


def million_arcs() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        path = _random_graph(folder, 200_000, 1_000_000)
        yield _whole_command(
            "goalzero-plan inspect on a million arcs", "plan", "inspect", str(path)
        )
        flags = (f"--instance={path}", "--policies=goalzero", "--episodes=1")
        yield _whole_command("goalzero-evaluate: an episode of the agent there", "evaluate", *flags)


def _random_graph(folder: str, nodes: int, arcs: int) -> Path:
    path = Path(folder, "random.txt")
    np.savetxt(path, np.random.default_rng(0).integers(nodes, size=(arcs, 2)), "%d")
    return path


def _whole_command(name: str, script: str, *arguments: str) -> Row:
    start, command = time.perf_counter(), launch(script, *arguments)
    _, command.returncode, usage = os.wait4(command.pid, 0)
    if command.returncode:
        raise RuntimeError(f"{name} failed")
    cpu, wall = usage.ru_utime + usage.ru_stime, time.perf_counter() - start
    return Row(name, None, cpu, wall, to_mib(usage.ru_maxrss), "the whole command")


BENCHMARKS: Benchmarks = {"campaign": campaign, "million-arcs": million_arcs}
