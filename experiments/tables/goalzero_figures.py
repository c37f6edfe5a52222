"""The GoalZero paper's Figures 2 to 5."""

import functools
import itertools
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from experiments.tables import goalzero_tables as paper
from experiments.tables.goalzero_tables import GOALZERO, LEARNERS, MODEL_BASED, PROBLEMS
from experiments.tables.measures import pictured_instance
from experiments.tables.results import Results
from experiments.tables.specs import EntrySpec, FigureSpec, Grid, grid
from experiments.tables.statistics import mean_and_error
from experiments.tables.tiers import Tier

_CURVES = (
    "Validation returns by games played, mean ± s.e.m. over seeds. The tables test each seed's "
    "best weights. WS-option's high level wakes halfway, and only its later weights count."
)
_PICKS = (
    "The first seed's first day on a small instance, under the two subgoals whose picks differ "
    "most, with the same budget. A node's size is its out-degree or its profit. On a map, one "
    "different pick can send the rest of a route elsewhere."
)
_LOWEST_SHOWN = 0.4  # times a panel's best score, or untrained agents would squeeze the rest


def goalzero_figures(tier: Tier, real_graph: bool) -> list[FigureSpec]:
    def curves(settings: dict, methods: dict) -> Grid:
        return grid(settings, methods, lambda at, method: tier.entry(method, at, measure="curve"))

    easier = {
        f"{name}, {label}": setting
        for name, hardest in PROBLEMS.items()
        for label, setting in paper.settings_of(hardest.problem).items()
        if setting != hardest
    }
    hard = {f"{name}, T=10, K=70": at for name, at in PROBLEMS.items()}
    hard_curves = curves(hard | paper.large_graph(real_graph), LEARNERS | MODEL_BASED)
    alone = {"GoalZero": GOALZERO}
    picks = grid(PROBLEMS, alone, lambda at, method: tier.entry(method, at, measure="picks"))
    geometry = grid(PROBLEMS, alone, lambda at, _: paper.geometry_entry(tier, at.problem))
    return [
        _figure(2, "learning curves", _CURVES, curves(easier, LEARNERS), _draw_curves),
        _figure(3, "what subgoals pick", _PICKS, picks, _draw_picks),
        _figure(
            4,
            "latent distance against change in value",
            "The points of Table 15.",
            geometry,
            _draw_steps,
        ),
        _figure(5, "learning curves in the hardest settings", _CURVES, hard_curves, _draw_curves),
    ]


def _figure(number: int, title: str, caption: str, entries: Grid, draw: Any) -> FigureSpec:
    """Each row of `entries` becomes a panel."""
    return FigureSpec(
        f"goalzero-figure-{number}",
        f"Figure {number}: {title}",
        caption,
        [entry for row in entries.values() for entry in row.values() if entry],
        {title: functools.partial(draw, row) for title, row in entries.items()},
        columns=min(len(entries), 3),
    )


def _draw_curves(entries: dict[str, EntrySpec], axes: Axes, results: Results) -> None:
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


def _draw_picks(entries: dict[str, EntrySpec], axes: Axes, results: Results) -> None:
    entry = entries["GoalZero"]
    if not (per_seed := entry.values(results)):
        return
    days = [{node for node in picks if node >= 0} for picks in per_seed[0]]
    pairs = itertools.combinations(range(len(days)), 2)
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


def _draw_steps(entries: dict[str, EntrySpec], axes: Axes, results: Results) -> None:
    for seed, points in enumerate(entries["GoalZero"].values(results)):
        distances, changes = np.array(points).T
        axes.scatter(distances, changes, s=16, label=f"seed {seed}")
    if axes.has_data():
        axes.set(xlabel="latent distance d(u, v)", ylabel="|V(u) − V(v)|")
        axes.grid(alpha=0.3)
        axes.legend(fontsize="small")
