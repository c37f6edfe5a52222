"""The ARL paper's Figures 2 and 6, which are drawn from its Table 1."""

import functools
from collections.abc import Iterable

import numpy as np
from matplotlib.axes import Axes

from experiments.tables.arl_tables import AGENTS, PAPERS_TASKS, RELATIVE
from experiments.tables.results import Results
from experiments.tables.specs import FigureSpec, TableSpec
from experiments.tables.statistics import Summary, bootstrapped_mean

# By task and agent, each seed's success.
Scores = dict[str, dict[str, np.ndarray]]

BASELINES = [agent for agent in AGENTS if agent not in RELATIVE]


def arl_figures(table: TableSpec) -> list[FigureSpec]:
    def gain_panels(agents: Iterable[str], rivals: list[str], over: str) -> dict:
        return {
            f"{a} over {over}": functools.partial(_draw_gains, table, a, rivals) for a in agents
        }

    gain = "the gain over the best other agent, by state dimensions for each million samples"
    success = {"Mean success": functools.partial(_draw_success, table)}
    over_all = gain_panels(BASELINES, list(AGENTS), "all others")
    return [
        FigureSpec(
            "arl-figure-2",
            "Figure 2: success over all tasks, and where ARL gains",
            f"Over the tasks on which every agent has run. Left: mean success. Right: {gain}. "
            "Bars are 95% bootstrap intervals.",
            table.entries,
            success | gain_panels(RELATIVE, BASELINES, "baselines"),
        ),
        FigureSpec(
            "arl-figure-6",
            "Figure 6: where the baselines gain",
            f"Likewise {gain}. Above, ARLi and ARLe count among the others; below, they do not.",
            table.entries,
            over_all | gain_panels(BASELINES, BASELINES, "baselines"),
            columns=4,
            share_y=True,
        ),
    ]


def complete_scores(table: TableSpec, results: Results) -> Scores:
    """The scores on those tasks on which every agent has run the same seeds."""
    scores = {}
    for task in table.grid:
        found = {agent: table.summary(results, task, agent) for agent in AGENTS}
        samples = {agent: np.array(s.samples) for agent, s in found.items() if s}
        if len(samples) == len(AGENTS) and len(set(map(len, samples.values()))) == 1:
            scores[task] = samples
    return scores


def aggregate(scores: Scores, agent: str) -> Summary:
    return bootstrapped_mean(list(np.mean([task[agent] for task in scores.values()], axis=0)))


def gains(scores: Scores, agent: str, rivals: list[str]) -> tuple[list[float], list[Summary]]:
    """Each task's state dimensions for a million samples, and the gain over its best rival."""
    sparsities, leads = [], []
    for name, by_agent in scores.items():
        task = PAPERS_TASKS[name]
        sparsities.append(task.observation_size / round(task.episodes * task.rows / 1e6))
        best = max(by_agent[rival].mean() for rival in rivals if rival != agent)
        leads.append(bootstrapped_mean(list(by_agent[agent] - best)))
    return sparsities, leads


def _draw_success(table: TableSpec, axes: Axes, results: Results) -> None:
    if scores := complete_scores(table, results):
        means = [aggregate(scores, agent) for agent in AGENTS]
        colours = [f"C{index}" for index in range(len(AGENTS))]
        labels = [f"{agent}\n{s.mean:.1f}" for agent, s in zip(AGENTS, means, strict=True)]
        axes.bar(labels, [s.mean for s in means], yerr=_bars(means), color=colours)
        axes.set(ylabel=f"% on {len(scores)} of {len(PAPERS_TASKS)} tasks", ylim=(0, None))
        axes.tick_params(axis="x", labelsize="x-small")


def _draw_gains(
    table: TableSpec, agent: str, rivals: list[str], axes: Axes, results: Results
) -> None:
    if not (scores := complete_scores(table, results)):
        return
    x, leads = gains(scores, agent, rivals)
    y, colour = [lead.mean for lead in leads], f"C{list(AGENTS).index(agent)}"
    axes.errorbar(x, y, _bars(leads), fmt="o", color=colour)
    axes.axhline(0, color="0.7", lw=0.8)
    axes.set(xlabel="dimensions / 1M samples", ylabel="gain, points", xlim=(0, 90))
    if np.ptp(x):
        ends = [min(x), max(x)]
        axes.plot(ends, np.polyval(np.polyfit(x, y, 1), ends), "--", color=colour)


def _bars(summaries: list[Summary]) -> np.ndarray:
    return np.abs([np.subtract(s.interval or (s.mean, s.mean), s.mean) for s in summaries]).T
