"""Learning curves."""

import collections
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from envs.files import atomic_writer
from experiments.analysis.estimates import Estimate
from experiments.runner.metrics_log import Record


def draw_learning_curve(
    path: Path,
    records: list[Record],
    *,
    title: str,
    agent: str,
    unit: str,
    levels: dict[str, float],
) -> None:
    """The validation score by epoch, mean ± s.e.m. over seeds, with `levels` as dashed lines."""
    scores = collections.defaultdict(list)
    for record in records:
        if "validation/score" in record:
            scores[record["epoch"]].append(record["validation/score"])
    epochs = sorted(scores)
    estimates = [Estimate.of(scores[epoch]) for epoch in epochs]
    means, sems = np.array([[e.mean, e.sem or 0] for e in estimates]).reshape(-1, 2).T
    seeds = len({record["seed"] for record in records})

    figure = Figure(figsize=(7, 4), layout="constrained")
    axes = figure.subplots()
    label = f"{agent}, mean ± s.e.m. of {seeds} seeds" if seeds > 1 else agent
    axes.plot(epochs, means, marker="o", markersize=4, label=label)
    axes.fill_between(epochs, means - sems, means + sems, alpha=0.25)
    for index, (name, level) in enumerate(levels.items(), start=1):
        axes.axhline(level, linestyle="--", color=f"C{index}", label=name)
    axes.set(xlabel="epoch", ylabel=unit)
    axes.set_title(title, parse_math=False, wrap=True)  # it may hold a user's file name
    axes.locator_params(axis="x", integer=True)
    axes.grid(alpha=0.3)
    axes.legend()
    save_figure(figure, path)


def save_figure(figure: Figure, path: Path) -> None:
    with atomic_writer(path) as file:
        figure.savefig(file, format="png", dpi=130)
