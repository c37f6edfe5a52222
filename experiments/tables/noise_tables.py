"""The agent `plan` on data that is not clean: from a poor expert, or through a noisy sensor."""

import functools

import numpy as np
from matplotlib.axes import Axes

from envs.ogbench.tasks import TASKS
from experiments.arl_runs.scoring import CAUSES
from experiments.configs.presets import Changes
from experiments.tables.arl_tables import NO_VALIDATION, measured
from experiments.tables.cells import Cell
from experiments.tables.results import Results
from experiments.tables.specs import EntrySpec, FigureSpec, Spec, TableSpec, grid
from experiments.tables.tiers import Tier

_SEEDS = 2
# By task, the number of episodes to collect.
_POOR_PLAY = {"cube-double": 100, "cube-triple": 100, "puzzle-4x5": 30, "scene": 300}
_NOISY_SENSOR = {"cube-double": 100, "puzzle-4x4": 50, "scene": 100}
_USUAL_NOISE = 0.01
_MORE_NOISE = (0.05, 0.1)
_FEWER_EPISODES = 5  # for each goal, since episodes that fail take long


def noise_tables(tier: Tier) -> list[Spec]:
    def cell(task: str, episodes: int, changes: Changes) -> Cell:
        changes = NO_VALIDATION | changes
        return tier.addition("plan", TASKS[f"{task}-v0"], changes, _SEEDS, episodes)

    rows = {
        f"{task}-noisy ({episodes} episodes)": cell(f"{task}-noisy", episodes, {})
        for task, episodes in _POOR_PLAY.items()
    }
    for task, episodes in _NOISY_SENSOR.items():
        row = f"{task}-play with {_USUAL_NOISE:.0%} sensor noise ({episodes} episodes)"
        rows[row] = cell(f"{task}-play", episodes, {"sensor_noise": _USUAL_NOISE})
    columns: dict[str, tuple] = {"Success": ("score",)}
    columns |= {f"Failed by the {cause}": ("failures", cause) for cause in CAUSES}
    columns |= {"CPU seconds a seed": ("cpu_seconds",)}

    cubes = functools.partial(cell, "cube-double-play", _NOISY_SENSOR["cube-double"])
    by_noise = {0.0: cubes({}), _USUAL_NOISE: cubes({"sensor_noise": _USUAL_NOISE})}
    for noise in _MORE_NOISE:
        by_noise[noise] = cubes({"sensor_noise": noise, "eval.episodes_per_goal": _FEWER_EPISODES})
    curve = {noise: EntrySpec(own) for noise, own in by_noise.items()}
    misses = {noise: EntrySpec(own, "failures", "low level") for noise, own in by_noise.items()}
    return [
        TableSpec(
            "arl-noise",
            "`plan` on data that is not clean",
            "In percent of test episodes. The `noisy` datasets come from a poor expert. The "
            "sensor's noise is a share of each entry's deviation, and is on the data, the "
            "observations and the goal. The times include compiling and testing.",
            grid(rows, columns, measured),
            digits=0,
            timed=True,
        ),
        FigureSpec(
            "arl-noise-curve",
            "`plan` against the sensor's noise",
            f"Each dot is a seed. Above {_USUAL_NOISE:.0%}, a seed plays {_FEWER_EPISODES} "
            "episodes of each test goal.",
            list(curve.values()),
            {
                "Success on cube-double-play": functools.partial(_draw_curve, curve),
                "Failed by the low level": functools.partial(_draw_curve, misses),
            },
            columns=2,
        ),
    ]


def _draw_curve(curve: dict[float, EntrySpec], axes: Axes, results: Results) -> None:
    scores = {100 * noise: own for noise, entry in curve.items() if (own := entry.values(results))}
    if not scores:
        return
    axes.plot(list(scores), [np.mean(own) for own in scores.values()], color="C0")
    for noise, own in scores.items():
        axes.plot([noise] * len(own), own, "o", color="C0", alpha=0.6, clip_on=False)
    axes.set(xlabel="the sensor's noise, % of each entry's deviation", xticks=list(scores))
    axes.set(ylabel="test episodes, %", ylim=(0, 104))
