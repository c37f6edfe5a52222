"""ARL's six agents at equal CPU time, and what each of the `cpu` preset's departures is worth."""

import dataclasses
import functools

import numpy as np
from matplotlib.axes import Axes

from experiments.configs.presets import Changes
from experiments.tables.arl_tables import AGENTS, MAZE_DIAGNOSIS, measured, with_curve
from experiments.tables.cells import Cell
from experiments.tables.results import Results
from experiments.tables.specs import EntrySpec, FigureSpec, Grid, Spec, TableSpec, grid
from experiments.tables.tiers import Tier

_POINT, _ANT = "pointmaze-giant-navigate", "antmaze-giant-navigate"

# An agent with fewer networks gets more updates in an epoch, so that it trains as long as ARLi.
# The numbers follow from the CPU time of an update, and the table of costs shows how well they do.
_UPDATES = {
    _POINT: {"iql": 1040, "hiql1vr": 1040, "hiql2v": 500},
    _ANT: {"iql": 720, "hiql1vr": 600, "hiql2v": 440},
    "cube-double-play": {"iql": 240},
    "puzzle-4x4-play": {"iql": 240},
}

_AS_IN_THE_PAPER: dict[str, Changes] = {
    "An MLP for V_h": {"distance.enabled": False},
    "An MLP for Q_h": {"critic_through_value": False},
    "No waves": {"waves.count": 0},
    "No direction of the goal": {"goal_direction": False},
    "Slow target networks": {"target_rate": 0.005},
    "The paper's learning rate": {"learning_rate": 3e-4, "final_rate": 1.0},
}


def arl_comparison(tier: Tier) -> list[Spec]:
    def of(measure: str) -> Grid:
        def entry(task: str, agent: str) -> EntrySpec | None:
            updates = {"train.updates": own} if (own := _UPDATES[task].get(agent)) else {}
            return measured(_cell(tier, task, {"agent": agent} | updates), (measure,))

        return grid({task: task for task in _UPDATES}, AGENTS, entry)

    scores = TableSpec(
        "arl-comparison",
        "The six agents compared",
        "Success in percent, at about equal CPU time. The mazes have the `cpu` preset, with the "
        "paper's losses. The cube and the puzzle have `cpu-plus`, which changes them.",
        of("score"),
        digits=0,
    )
    return [
        scores,
        TableSpec(
            "arl-comparison-costs",
            "What the six agents cost",
            "CPU seconds to compile, train and validate a seed.",
            of("training_seconds"),
            digits=0,
            timed=True,
        ),
        FigureSpec(
            "arl-comparison-curves",
            "The six agents' success against CPU time",
            "The mean over seeds, on validation goals. Each point has 10 to 20 episodes a seed.",
            scores.entries,
            {task: functools.partial(_draw_curves, row) for task, row in scores.grid.items()},
            columns=4,
            share_y=True,
        ),
        _departures(tier),
    ]


def _cell(tier: Tier, task: str, changes: Changes) -> Cell:
    if task != _POINT:
        return with_curve(tier, "cpu" if task == _ANT else "cpu-plus", task, changes)
    # It validates as Table 1 does, so an unchanged agent is that table's cell, with all its seeds.
    cell = with_curve(tier, "cpu", task, changes | {"eval.validation_episodes": 20})
    return dataclasses.replace(cell, seeds=tier.arl_seeds) if changes.keys() <= {"agent"} else cell


def _departures(tier: Tier) -> TableSpec:
    cells = {"`cpu` on the point": _cell(tier, _POINT, {})}
    cells |= {row: _cell(tier, _POINT, changes) for row, changes in _AS_IN_THE_PAPER.items()}
    # Both of the point's entries move alike, so their units matter only to the ant.
    cells["`cpu` on the ant"] = _cell(tier, _ANT, {})
    cells["No step units, on the ant"] = _cell(tier, _ANT, {"step_units": False})
    return TableSpec(
        "arl-departures",
        "What each departure from the paper is worth",
        "ARLi on the giant `navigate` mazes, in percent. Each row sets one part of `cpu` back to "
        "the paper's, and tunes nothing again.",
        grid(cells, MAZE_DIAGNOSIS, measured),
        digits=0,
    )


def _draw_curves(entries: dict[str, EntrySpec | None], axes: Axes, results: Results) -> None:
    for index, (agent, entry) in enumerate(entries.items()):
        if entry and (curves := dataclasses.replace(entry, measure="curve").values(results)):
            axes.plot(*np.mean(curves, axis=0).T, ".-", color=f"C{index}", label=agent)
    axes.set(xlabel="CPU seconds a seed", ylabel="success, %", ylim=(-3, 103))
    axes.grid(alpha=0.3)
