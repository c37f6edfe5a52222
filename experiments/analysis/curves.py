"""Learning curves."""

import collections
import contextlib
import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from envs.support.estimates import Estimate
from envs.support.files import atomic_writer
from envs.support.stored_run import StoredRun


def draw_learning_curve(run: StoredRun, title: str, unit: str, levels: dict[str, float]) -> None:
    """Draws a run's curve into its workdir, with the scores in `levels` as dashed lines."""
    with figure_at(run.curve, (7, 4)) as figure:
        draw_curves(
            figure.subplots(), {run.read_header()["config"]["agent"]: run}, title, unit, levels
        )


def draw_curves(
    axes: Axes, runs: dict[str, StoredRun], title: str, unit: str, levels: dict[str, float]
) -> None:
    """Draws each run's validation score by epoch, as the mean ± s.e.m. over its seeds."""
    labels = []
    for name, run in runs.items():
        scores = collections.defaultdict(list)
        for record in run.read_records():
            if "validation/score" in record:
                scores[record["epoch"]].append(record["validation/score"])
        epochs, seeds = sorted(scores), len(run.read_header()["seeds"])
        estimates = [Estimate.of(scores[epoch]) for epoch in epochs]
        means, sems = np.array([[e.mean, e.sem or 0] for e in estimates]).reshape(-1, 2).T
        (line,) = axes.plot(epochs, means, marker="o", markersize=4)
        axes.fill_between(
            epochs, means - sems, means + sems, color=line.get_color(), alpha=0.25, lw=0
        )
        if not epochs:
            labels.append(f"{name}, not validated")
        else:
            labels.append(f"{name}, mean ± s.e.m. of {seeds} seeds" if seeds > 1 else name)
    for index, level in enumerate(levels.values(), start=len(runs)):
        axes.axhline(level, linestyle="--", color=f"C{index}")
    axes.set(xlabel="epoch", ylabel=unit)
    axes.set_title(title, parse_math=False, wrap=True)  # It may hold a user's file name.
    axes.locator_params(axis="x", integer=True)
    axes.grid(alpha=0.3)
    for text in axes.legend(axes.lines, [*labels, *levels]).get_texts():
        text.set_parse_math(False)


@contextlib.contextmanager
def figure_at(path: Path, size: tuple[float, float]) -> Iterator[Figure]:
    """A new figure, which is saved when the block ends."""
    figure = Figure(figsize=size, layout="constrained")
    yield figure
    save_figure(figure, path)


def save_figure(figure: Figure, path: Path) -> None:
    with atomic_writer(path) as file, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # The font may lack a label's script.
        figure.savefig(file, format="png", dpi=130)
