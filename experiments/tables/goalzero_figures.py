"""The GoalZero paper's Figures 2 to 5."""

import functools
import math
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from experiments.tables.arl_figures import say_not_run
from experiments.tables.exhibits import Entry, Picture
from experiments.tables.goalzero_tables import (
    GOALZERO,
    LEARNERS,
    MODEL_BASED,
    PROBLEMS,
    geometry_entry,
    large_graph,
    settings_of,
)
from experiments.tables.measures import pictured_instance
from experiments.tables.results import Results
from experiments.tables.statistics import mean_and_error
from experiments.tables.tiers import Method, Setting, Tier

_CURVES = (
    "Validation returns by games played, mean ± s.e.m. over seeds. The tables test each seed's "
    "best weights. WS-option wakes halfway, and only its later weights count."
)
_COLUMNS = 3
_LOWEST_SHOWN = 0.4  # of a panel's best score: untrained agents would squeeze the rest


def goalzero_figures(tier: Tier, real_graph: bool) -> list[Picture]:
    easier = {
        f"{name}, {label}": setting
        for name, hardest in PROBLEMS.items()
        for label, setting in settings_of(hardest.problem).items()
        if setting != hardest
    }
    hardest = {f"{name}, T=10, K=70": setting for name, setting in PROBLEMS.items()}
    picks = {name: Entry(tier.learner(GOALZERO, at), "picks") for name, at in PROBLEMS.items()}
    geometry = {name: geometry_entry(tier, at.problem) for name, at in PROBLEMS.items()}
    return [
        _curves(tier, 2, "learning curves", easier, LEARNERS),
        Picture(
            "goalzero-figure-3",
            "Figure 3: what subgoals pick",
            "The first seed's first day on a small instance, under the two subgoals whose picks "
            "differ most, with the same budget. A node's size is its out-degree or its profit. "
            "On a map, one different pick can send the rest of a route elsewhere.",
            list(picks.values()),
            functools.partial(_draw_panels, _draw_picks, picks),
        ),
        Picture(
            "goalzero-figure-4",
            "Figure 4: latent distance against change in value",
            "The points of Table 15.",
            list(geometry.values()),
            functools.partial(_draw_panels, _draw_geometry, geometry),
        ),
        _curves(
            tier,
            5,
            "learning curves in the hardest settings",
            hardest | large_graph(real_graph),
            LEARNERS | MODEL_BASED,
        ),
    ]


def _curves(
    tier: Tier, number: int, title: str, settings: dict[str, Setting], methods: dict[str, Method]
) -> Picture:
    panels = {
        panel: {name: Entry(tier.learner(who, setting), "curve") for name, who in methods.items()}
        for panel, setting in settings.items()
    }
    return Picture(
        f"goalzero-figure-{number}",
        f"Figure {number}: {title}",
        _CURVES,
        [entry for panel in panels.values() for entry in panel.values()],
        functools.partial(_draw_panels, _draw_curves, panels),
    )


def _draw_panels(draw: Any, panels: dict[str, Any], results: Results) -> Figure:
    columns = min(len(panels), _COLUMNS)
    rows = math.ceil(len(panels) / columns)
    figure = Figure(figsize=(11, 3.6 * rows if columns > 2 else 5), layout="constrained")
    for axes, (title, content) in zip(
        figure.subplots(rows, columns, squeeze=False).flat, panels.items(), strict=True
    ):
        axes.set_title(title)
        draw(axes, content, results)
        if not axes.has_data():
            say_not_run(axes)
    if draw is _draw_curves:  # its panels share their lines, which a legend inside would hide
        lines = {line.get_label(): line for axes in figure.axes for line in axes.lines}
        figure.legend(handles=list(lines.values()), loc="outside lower center", ncols=5)
    return figure


def _draw_curves(axes: Axes, entries: dict[str, Entry], results: Results) -> None:
    best, worst_end = -np.inf, np.inf
    for index, (name, entry) in enumerate(entries.items()):
        if not (curves := np.array(entry.values(results))).size:
            continue
        games, points = curves[0, :, 0], [mean_and_error(list(s)) for s in curves[:, :, 1].T]
        means, sems = np.array([[point.mean, point.sem or 0] for point in points]).T
        axes.plot(games, means, color=f"C{index}", label=f"{name} (n={len(curves)})")
        axes.fill_between(games, means - sems, means + sems, color=f"C{index}", alpha=0.2, lw=0)
        best, worst_end = max(best, (means + sems).max()), min(worst_end, means[-1] - sems[-1])
    if axes.has_data():
        if best > 0:
            axes.set_ylim(min(_LOWEST_SHOWN * best, worst_end - 0.05 * best), 1.04 * best)
        axes.set(xlabel="games played", ylabel="validation return")
        axes.grid(alpha=0.3)


def _draw_picks(axes: Axes, entry: Entry, results: Results) -> None:
    if not (per_seed := entry.values(results)):
        return
    days = [{node for node in picks if node >= 0} for picks in per_seed[0]]
    pairs = [(a, b) for a in range(len(days)) for b in range(a + 1, len(days))]
    pair = max(pairs, key=lambda pair: (len(days[pair[0]] ^ days[pair[1]]), pair[1] - pair[0]))
    env, instance = pictured_instance(entry.cell.config.env)
    x, y, sizes = np.array(env.draw_instance(axes, instance))
    axes.scatter(x, y, sizes, color="0.65")
    for subgoal, colour, ring in zip(pair, ("tab:red", "tab:blue"), (110, 300), strict=True):
        nodes = sorted(days[subgoal])
        style: dict[str, Any] = {"facecolors": "none", "edgecolors": colour, "linewidths": 2}
        axes.scatter(x[nodes], y[nodes], sizes[nodes] + ring, label=f"subgoal {subgoal}", **style)
    axes.set(xticks=[], yticks=[])
    axes.legend(loc="upper center", bbox_to_anchor=(0.5, 0), ncols=3, markerscale=0.6)


def _draw_geometry(axes: Axes, entry: Entry, results: Results) -> None:
    for seed, points in enumerate(entry.values(results)):
        distances, changes = np.array(points).T
        axes.scatter(distances, changes, s=16, label=f"seed {seed}")
    if axes.has_data():
        axes.set(xlabel="latent distance d(u, v)", ylabel="|V(u) − V(v)|")
        axes.grid(alpha=0.3)
        axes.legend(fontsize="small")
