"""The `plan` agent's plans beside what happened, and where its episodes fail."""

import itertools

import numpy as np
from jax import Array
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.collections import QuadMesh
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from arl import PlanPolicy
from arl.option_search.replanning import Attempt, failure_cause
from envs.ogbench.evaluation import Rollout
from envs.support.validation import Json
from experiments.arl_runs.scoring import CAUSES

_MARKS = {"as planned": ("o", "C2"), "missed": ("X", "C3"), "surprised": ("D", "C1")}
_COLOURS = colormaps["Blues"].with_extremes(under="#c7e9c0")


def draw_plans(
    figure: Figure,
    policy: PlanPolicy,
    rollouts: list[Rollout],
    attempts: list[list[Attempt]],
    title: str,
) -> None:
    """Draws a row for each episode, with a band for each object's distance from its goal."""
    structure, panels = policy.weights.structure, figure.subplots(len(rollouts), 2, squeeze=False)
    plans = [tried[0].plan for tried in attempts]
    predicted = [structure.distances(plan.scenes, plan.goal) for plan in plans]
    scale = Normalize(1, max(2, *(float(own.max()) for own in predicted)))
    for number, (left, right) in enumerate(panels):
        plan, rollout, tried = plans[number], rollouts[number], attempts[number]
        _draw_bands(left, predicted[number], scale)
        left.set_title(f"options in the first plan: {len(plan.options)}", fontsize="medium")
        left.set_ylabel(f"goal {number + 1}\nobject")
        observed = structure.distances(structure.scene(rollout.observations), plan.goal)
        bands = _draw_bands(right, observed, scale)
        ending = "reached" if rollout.success else f"failed by the {failure_cause(tried)}"
        right.set_title(f"what happened: {ending}", fontsize="medium")
        for attempt, following in itertools.pairwise(tried):
            marker, colour = _MARKS[attempt.outcome]
            right.axvline(following.step, color="0.3", lw=0.5)
            right.plot(following.step, -0.5, marker, color=colour, markersize=5, clip_on=False)
    panels[-1, 0].set_xlabel("options taken")
    panels[-1, 1].set_xlabel("steps")
    label = "distance from the goal, in tolerances; green is at the goal"
    figure.colorbar(bands, ax=panels, label=label, extend="min", shrink=0.6)
    marks = [Line2D([], [], marker=marker, color=c, ls="") for marker, c in _MARKS.values()]
    figure.legend(marks, _MARKS, title="an option's end", loc="outside lower center", ncols=3)
    figure.suptitle(title, parse_math=False)


def _draw_bands(axes: Axes, distances: Array, scale: Normalize) -> QuadMesh:
    """`distances` is [times, objects]."""
    edges = (np.arange(size + 1) - 0.5 for size in distances.shape)
    bands = axes.pcolormesh(*edges, np.transpose(distances), cmap=_COLOURS, norm=scale)
    axes.locator_params(integer=True, min_n_ticks=1)
    return bands


def draw_outcomes(figure: Figure, summary: Json, title: str) -> None:
    """Bars are means, and dots are seeds. A user's environment has no numbered goals."""
    left, right = figure.subplots(1, 2, sharey=True, width_ratios=(3, 2))
    by_goal = np.transpose(summary.get("success_by_goal", []))
    success = {f"goal {number + 1}": own for number, own in enumerate(by_goal)}
    _draw_bars(left, success | {"all": summary["score"]["per_seed"]}, "C2")
    _draw_bars(right, {c: [own[c] for own in summary["failures"]] for c in CAUSES}, "C3")
    left.set(title="success", ylabel="test episodes, %", ylim=(0, 104))
    right.set(title="failures, by their likeliest cause")
    figure.suptitle(title, parse_math=False)


def _draw_bars(axes: Axes, per_seed: dict[str, list[float]], colour: str) -> None:
    values = np.array(list(per_seed.values()))
    axes.bar(list(per_seed), values.mean(axis=1), color=colour, alpha=0.6)
    axes.plot(list(per_seed), values, "k.", clip_on=False)
