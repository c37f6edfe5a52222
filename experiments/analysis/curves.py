"""Learning curves."""

import collections
import contextlib
import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from envs.support.estimates import Estimate
from envs.support.files import atomic_writer
from envs.support.stored_run import StoredRun


def draw_learning_curve(run: StoredRun, title: str, unit: str, levels: dict[str, float]) -> None:
    """The validation score by epoch, mean ± s.e.m. over seeds, with `levels` as dashed lines."""
    scores = collections.defaultdict(list)
    for record in run.read_records():
        if "validation/score" in record:
            scores[record["epoch"]].append(record["validation/score"])
    epochs = sorted(scores)
    estimates = [Estimate.of(scores[epoch]) for epoch in epochs]
    means, sems = np.array([[e.mean, e.sem or 0] for e in estimates]).reshape(-1, 2).T
    header = run.read_header()
    agent, seeds = header["config"]["agent"], len(header["seeds"])

    with figure_at(run.curve, (7, 4)) as figure:
        axes = figure.subplots(subplot_kw={"xlabel": "epoch", "ylabel": unit})
        label = f"{agent}, mean ± s.e.m. of {seeds} seeds" if seeds > 1 else agent
        axes.plot(epochs, means, marker="o", markersize=4, label=label)
        axes.fill_between(epochs, means - sems, means + sems, alpha=0.25)
        for index, (name, level) in enumerate(levels.items(), start=1):
            axes.axhline(level, linestyle="--", color=f"C{index}", label=name)
        axes.set_title(title, parse_math=False, wrap=True)  # it may hold a user's file name
        axes.locator_params(axis="x", integer=True)
        axes.grid(alpha=0.3)
        axes.legend()


@contextlib.contextmanager
def figure_at(path: Path, size: tuple[float, float]) -> Iterator[Figure]:
    """A new figure, which is saved when the block ends."""
    figure = Figure(figsize=size, layout="constrained")
    yield figure
    save_figure(figure, path)


def save_figure(figure: Figure, path: Path) -> None:
    with atomic_writer(path) as file, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # a label in a script that the font lacks
        figure.savefig(file, format="png", dpi=130)
